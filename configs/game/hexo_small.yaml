# @package _global_
defaults:
  - hexo

game:
  win_length: 4
  placement_radius: 4
  max_moves: 100
