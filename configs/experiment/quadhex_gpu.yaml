# @package _global_
# Quadrant Hex 10x10 on one GPU and about 16 cores.
defaults:
  - hex_gpu
  - override /game: quadhex

curriculum:
  - { until_step: 1000, games: [{ size: 6 }] }
  - { until_step: 5000, games: [{ size: 8 }] }
