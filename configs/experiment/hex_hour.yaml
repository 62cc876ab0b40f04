# @package _global_
# The shipped Hex player: hex_laptop with one more block and twice the time.
defaults:
  - hex_laptop
  - _self_
max_minutes: 60
model:
  blocks: 6
learner:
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
