# @package _global_
# HeXO under full rules in half an hour on two cores.
defaults:
  - override /game: hexo

max_minutes: 30
