# @package _global_
game:
  name: hexo
  win_length: 6
  placement_radius: 8
  max_moves: 200
model:
  blocks: 2
search:
  q_floor: 0.02
selfplay:
  opening_moves: 4
  stray_rate: 0.002 # so that the network meets stones far from the fight
  td_lambda: 0.92 # a turn is two moves
evaluation:
  games: 16
