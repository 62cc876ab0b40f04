# @package _global_
# HeXO under full rules on one GPU and about 16 cores.
defaults:
  - hex_gpu
  - override /game: hexo

curriculum: []
