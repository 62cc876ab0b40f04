# @package _global_
# The shipped Quadrant Hex player: release 0.1's, grown and trained on under the swap rule.
defaults:
  - hex_targets
  - override /game: quadhex
  - _self_

init_from: pretrained:0.1
max_minutes: 12
model:
  blocks: 6
search:
  simulations: 24
  c_scale: 0.2
learner:
  batch_size: 128
  reuse: 3
  learning_rate: 0.003
  warmup_steps: 100
  decay_steps: 3000
  weight_decay: 0.08
  revive_steps: 1500
  average_steps: 500
replay:
  min_positions: 8000
  share: 0.4
evaluation:
  share: 0
curriculum:
  - until_step: 1000000
    games:
      - { size: 6 }
      - { size: 8 }
      - { size: 10, swap: false }
      - { size: 10 }
      - { size: 10 }
      - { size: 10 }
