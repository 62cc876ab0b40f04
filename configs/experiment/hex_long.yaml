# @package _global_
# The shipped Hex player: release 0.1's, grown and trained on under the swap rule.
# It ends at two lower rates, which sharpen its values:
#   hexzero train resume=RUN max_minutes=286 learner.learning_rate=0.0008
#   hexzero train resume=RUN max_minutes=298 learner.learning_rate=0.0002
defaults:
  - hex_targets
  - _self_

init_from: pretrained:0.1
max_minutes: 262
model:
  channels: 48
  blocks: 8
search:
  simulations: 24
  c_scale: 0.2
selfplay:
  opening_moves: 4
learner:
  batch_size: 128
  reuse: 3
  learning_rate: 0.002
  warmup_steps: 200
  decay_steps: 15000
  weight_decay: 0.08
  revive_steps: 1500
  average_steps: 500
replay:
  min_positions: 15000
  max_positions: 500000
  share: 0.5
evaluation:
  share: 0
curriculum:
  - until_step: 1000000
    games:
      - { size: 6, swap: true }
      - { size: 7, swap: true }
      - { size: 7 }
      - { size: 8, swap: true }
      - { size: 8, swap: true }
      - { size: 9, swap: true }
      - { size: 11 }
      - { size: 11 }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
      - { size: 13, swap: true }
