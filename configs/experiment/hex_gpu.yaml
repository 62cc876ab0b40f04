# @package _global_
# Hex 11x11 on one GPU and about 16 cores.
device: cuda
max_minutes: 480
model:
  channels: 96
  blocks: 8
search:
  simulations: 64
  considered: 16
selfplay:
  opening_moves: 4
learner:
  learning_rate: 0.004
  decay_steps: 10000
  average_steps: 1000
replay:
  min_positions: 20000
  max_positions: 4000000
evaluation:
  games: 256
curriculum:
  - { until_step: 1000, games: [{ size: 7 }] }
  - { until_step: 5000, games: [{ size: 9 }] }
