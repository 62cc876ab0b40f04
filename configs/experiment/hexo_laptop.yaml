# @package _global_
# HeXO under full rules in a quarter of an hour, on one core or two.
defaults:
  - override /game: hexo

max_minutes: 15
