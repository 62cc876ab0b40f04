# @package _global_
# The shipped Quadrant Hex player's size and compute: 22 minutes on two cores.
defaults:
  - override /game: quadhex

max_minutes: 22
model:
  blocks: 6
search:
  simulations: 24
learner:
  batch_size: 128
