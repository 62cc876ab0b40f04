# @package _global_
# Hex 11x11 on one GPU and about 16 cores.
device: cuda
max_minutes: 480
model:
  channels: 96
  blocks: 12
search:
  simulations: 64
  considered: 16
replay:
  min_positions: 20000
  max_positions: 4000000
evaluation:
  games: 256
