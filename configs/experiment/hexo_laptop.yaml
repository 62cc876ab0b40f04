# @package _global_
# HeXO under full rules in half an hour, on one core or two.
defaults:
  - override /game: hexo

max_minutes: 30
model:
  blocks: 3
search:
  simulations: 24
  root_solver_nodes: 1000
