# @package _global_
game:
  name: hex
  size: 11
  swap: false
auxiliary: [ownership, winning_path, reply]
search:
  c_scale: 0.2
selfplay:
  opening_moves: 4
  finish: true # so that a game has a winning path
learner:
  cooldown: 0.6
# Small boards teach connection at a fraction of the cost, and no weight depends on the size.
curriculum:
  - { until_step: 600, until_spent: 0.05, warm_up: true, games: [{ size: 5 }, { size: 6 }] }
  - { until_step: 4000, until_spent: 0.2, warm_up: true, games: [{ size: 7 }] }
  - until_step: 16000
    until_spent: 0.6
    warm_up: true
    games: [{ size: 8 }, { size: 9, swap: true }]
  # Then the run's own game, {}. Swap makes games even, and small boards stay in practice.
  - within_game: true
    games: [{}, {}, {}, { swap: true }, { swap: true }, { size: 9 }, { size: 7, swap: true }]
