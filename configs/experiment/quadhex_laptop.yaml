# @package _global_
# Quadrant Hex 10x10 in ten minutes on two cores.
defaults:
  - override /game: quadhex

max_minutes: 10
curriculum:
  - { until_step: 1500, games: [{ size: 6 }] }
  - { until_step: 5000, games: [{ size: 8 }] }
