# @package _global_
# Quadrant Hex 10x10 in ten minutes on two cores.
defaults:
  - override /game: quadhex

max_minutes: 10
