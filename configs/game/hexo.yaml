# @package _global_
game:
  name: hexo
  win_length: 6
  placement_radius: 8
  max_moves: 200
encoder: long_axes
model:
  blocks: 2
search:
  c_scale: 1.0
  root_solver_nodes: 200 # a game ends at the first proof
  transpositions: true
selfplay:
  opening_moves: 10
  stray_rate: 0.002 # so that the network meets stones far from the fight
  td_lambda: 0.95 # a turn is two moves
# A position costs in proportion to its stones, so most games are cut short. The last stage has
# long ones too, as a network that has not met them loses them.
curriculum:
  - until_spent: 0.7
    within_game: true
    games: [{ max_moves: 60 }, { max_moves: 60 }, { max_moves: 80 }, { max_moves: 130 }]
  - { within_game: true, games: [{}, {}, { max_moves: 60 }, { max_moves: 80 }] }
evaluation:
  games: 16
  final_games: 100 # without a solver, a weak network's games run to the limit
