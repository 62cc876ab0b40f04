# @package _global_
# Hex 11x11 in half an hour on two cores.
max_minutes: 30
model:
  blocks: 5
search:
  simulations: 24
learner:
  batch_size: 128
