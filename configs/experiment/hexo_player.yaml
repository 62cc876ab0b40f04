# @package _global_
# The shipped HeXO player: release 0.2's, trained on with more and normalised blocks.
defaults:
  - override /game: hexo

init_from: pretrained:0.2
teacher: pretrained:0.2
teacher_positions: 50000
distil: true
max_positions: 2200000
encoder: axes
model:
  block: normalised
  blocks: 5
search:
  root_solver_nodes: 1000
learner:
  batch_size: 128
  learning_rate: 0.002
  warmup_steps: 100
  decay_steps: 10000
  cooldown: 0.4
replay:
  min_positions: 5000
  max_positions: 400000
  share: 0.5
evaluation:
  share: 0
