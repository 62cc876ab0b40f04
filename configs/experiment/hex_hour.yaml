# @package _global_
# Hex 11x11 in an hour on two cores.
max_minutes: 60
model:
  blocks: 6
search:
  simulations: 24
learner:
  batch_size: 128
