# @package _global_
# The shipped HeXO player: a `hexo_laptop` run, named by `init_from`, grown and trained on.
defaults:
  - hexo_laptop
  - _self_

max_minutes: 60
model:
  blocks: 4
learner:
  batch_size: 128
  reuse: 3
  learning_rate: 0.003
  warmup_steps: 100
  weight_decay: 0.06
  revive_steps: 1500
replay:
  min_positions: 5000
  share: 0.5
evaluation:
  share: 0
# A position costs in proportion to its stones, so most games are cut off early.
curriculum:
  - until_step: 1000000
    games: [{ max_moves: 60 }, { max_moves: 60 }, { max_moves: 80 }, { max_moves: 130 }]
