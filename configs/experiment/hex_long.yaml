# @package _global_
# The shipped Hex player's size and compute: six hours on two cores.
max_minutes: 360
model:
  channels: 48
  blocks: 8
search:
  simulations: 24
learner:
  batch_size: 128
replay:
  max_positions: 500000
