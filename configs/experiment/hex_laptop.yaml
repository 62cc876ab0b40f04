# @package _global_
# Hex 11x11 in half an hour on two cores.
defaults:
  - hex_targets
  - _self_

max_minutes: 30
model:
  blocks: 5
  pool_every: 0
search:
  simulations: 24
  c_scale: 0.2
selfplay:
  opening_moves: 6
learner:
  batch_size: 128
  reuse: 2.5
  average_steps: 500
replay:
  max_positions: 250000
curriculum:
  - { until_step: 200, games: [{ size: 5 }, { size: 6 }] }
  - { until_step: 1000, games: [{ size: 7 }] }
  - { until_step: 5000, games: [{ size: 8 }, { size: 9, swap: true }] }
  - { until_step: 9000, games: [{ size: 8, swap: true }, { size: 9 }, { size: 10 }, { size: 11 }] }
  # Small boards cost little, so they stay in the mix and the network keeps them in practice.
  - until_step: 1000000
    games:
      - { size: 7, swap: true }
      - { size: 9 }
      - { size: 11 }
      - { size: 11, swap: true }
      - { size: 11, swap: true }
