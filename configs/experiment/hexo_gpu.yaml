# @package _global_
# HeXO under full rules on one GPU and about 16 cores.
defaults:
  - hex_gpu
  - override /game: hexo
  - _self_

model:
  channels: 64 # a cell is three nodes
  blocks: 6
search:
  root_solver_nodes: 1000
learner:
  batch_size: 512 # so that it fits a card of 8 GB
