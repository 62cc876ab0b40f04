# @package _global_
# The shipped Hex player: release 0.2's, trained on with normalised blocks.
init_from: pretrained:0.2
teacher: pretrained:0.2
teacher_positions: 150000
distil: true
max_positions: 2700000
model:
  block: normalised
search:
  simulations: 24
  noise: 0.5 # for truer values of openings
selfplay:
  resign_value: 0.85 # so that fewer positions are of decided games
  play_out_rate: 0.1
learner:
  batch_size: 128
  learning_rate: 0.001 # low, to keep what it begins with
  warmup_steps: 100
  decay_steps: 20000
  cooldown: 0.4
  average_steps: 1000
replay:
  min_positions: 10000
  max_positions: 600000
  share: 0.6
evaluation:
  share: 0
curriculum:
  - until_step: 16000
    games:
      [
        { size: 7, swap: true }, { size: 8, swap: true }, { size: 9 }, { size: 9, swap: true },
        {}, {}, {}, {}, { swap: true }, { swap: true }, { swap: true }, { size: 13, swap: true },
      ]
  # Values carry only a little beyond the largest size, and a game costs its size to the fourth power.
  - games:
      [
        { size: 7, swap: true }, { size: 8, swap: true }, { size: 9 }, { size: 9, swap: true },
        {}, {}, {}, {}, {}, {}, {}, {},
        { swap: true }, { swap: true }, { swap: true }, { swap: true }, { swap: true },
        { size: 13 }, { size: 13, swap: true }, { size: 16 },
      ]
