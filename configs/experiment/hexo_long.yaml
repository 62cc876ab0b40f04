# @package _global_
# The shipped HeXO player's size and compute: 75 minutes on two cores.
defaults:
  - override /game: hexo

max_minutes: 75
model:
  blocks: 4
search:
  simulations: 24
  root_solver_nodes: 1000
learner:
  batch_size: 128
