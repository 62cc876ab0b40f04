# @package _global_
# The shipped Quadrant Hex player: release 0.2's, trained on with more and normalised blocks.
defaults:
  - override /game: quadhex

init_from: pretrained:0.2
teacher: pretrained:0.2
teacher_positions: 50000
max_positions: 1400000
model:
  block: normalised
  blocks: 8
learner:
  batch_size: 128
  learning_rate: 0.003
  warmup_steps: 200
  decay_steps: 10000
  cooldown: 0.3
replay:
  min_positions: 10000
  share: 0.5
evaluation:
  share: 0
curriculum:
  - games: [{}, {}, {}, { swap: false }, { size: 8 }, { size: 8 }, { size: 6 }]
