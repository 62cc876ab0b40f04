# @package _global_
defaults:
  - hex
  - _self_

game:
  name: quadhex
  size: 10
  swap: true
learner:
  cooldown: 0.15 # Hex's longer one has not been tried here
curriculum:
  - { until_step: 1500, until_spent: 0.2, warm_up: true, games: [{ size: 6 }] }
  - { until_step: 5000, until_spent: 0.5, warm_up: true, games: [{ size: 8 }] }
  - { within_game: true, games: [{}, {}, {}, { swap: false }, { size: 8 }, { size: 6 }] }
