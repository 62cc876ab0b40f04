# @package _global_
game:
  name: hexo
  win_length: 6
  placement_radius: 8
  max_moves: 200
model:
  blocks: 3
search:
  root_solver_nodes: 50
selfplay:
  opening_moves: 4
  stray_rate: 0.005 # so that the network meets stones far from the fight
