# @package _global_
# Quadrant Hex 10x10 on one GPU and about 16 cores.
defaults:
  - hex_gpu
  - override /game: quadhex
