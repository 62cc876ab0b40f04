# @package _global_
# Release 0.1's Hex player, which hex_long starts from.
max_minutes: 60
model:
  blocks: 6
search:
  simulations: 24
selfplay:
  opening_moves: 6
learner:
  batch_size: 128
  average_steps: 500
replay:
  max_positions: 200000
curriculum:
  - { until_step: 200, games: [{ size: 5 }, { size: 6 }] }
  - { until_step: 1500, games: [{ size: 7 }] }
  - { until_step: 6000, games: [{ size: 7 }, { size: 8 }, { size: 9 }] }
  - { until_step: 10000, games: [{ size: 7 }, { size: 9 }, { size: 10 }, { size: 11 }] }
  - until_step: 1000000
    games: [{ size: 7 }, { size: 7 }, { size: 9 }, { size: 11 }, { size: 11 }, { size: 11 }]
