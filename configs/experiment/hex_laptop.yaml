# @package _global_
# Hex 11x11 in half an hour on two cores.
max_minutes: 30
model:
  blocks: 5
search:
  simulations: 24
selfplay:
  opening_moves: 6
learner:
  batch_size: 128
  reuse: 2.5
  average_steps: 300
replay:
  max_positions: 120000
curriculum:
  - { until_step: 200, games: [{ size: 5 }, { size: 6 }] }
  - { until_step: 1000, games: [{ size: 7 }] }
  - { until_step: 4500, games: [{ size: 8 }, { size: 9 }] }
  - { until_step: 7000, games: [{ size: 7 }, { size: 9 }, { size: 10 }, { size: 11 }] }
  # Small boards cost little, so they stay in the mix and the network keeps them in practice.
  - until_step: 1000000
    games: [{ size: 7 }, { size: 9 }, { size: 11 }, { size: 11 }, { size: 11 }]
