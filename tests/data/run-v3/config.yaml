# game=quadhex game.size=6 model.channels=16 model.blocks=1 model.pool_every=1 search.simulations=4 selfplay.games=8 learner.batch_size=16 replay.min_positions=32 evaluation.share=0.0001 evaluation.games=4 evaluation.final_games=0 cores=1 device=cpu probe=false deterministic=true max_positions=192
run_dir: run-v3
resume: null
init_from: null
teacher: null
records: []
seed: 0
device: cpu
probe: false
without: []
cores: 1
max_minutes: null
max_steps: null
max_positions: 192
deterministic: true
game:
  name: quadhex
  size: 6
  swap: true
encoder: tactical
model:
  channels: 16
  blocks: 1
  pool_every: 1
  conv: direction
  conv_args: {}
  network: null
  features: {}
  heads:
    ownership:
      _target_: hexzero.extend.NodeHead
    winning_path:
      _target_: hexzero.extend.NodeHead
    reply:
      _target_: hexzero.extend.NodeHead
auxiliary:
- ownership
- winning_path
- reply
search:
  algorithm: gumbel
  considered: 8
  noise: 1.0
  c_visit: 50.0
  c_scale: 0.2
  q_floor: 0.1
  c_puct: 1.25
  dirichlet_alpha: 0.3
  dirichlet_weight: 0.0
  temperature: 0.0
  temperature_moves: 1000000
  tactics: true
  solver_nodes: 0
  root_solver_nodes: 0
  defend: false
  transpositions: false
  parallel: 1
  cache: 128
  simulations: 4
selfplay:
  backend: local
  workers: null
  trainer_plays: true
  threads: null
  games: 8
  batch_nodes: null
  opening_moves: 4
  stray_rate: 0.0
  td_lambda: 0.85
  resign_value: 0.95
  play_out_rate: 0.2
  cheap_rate: 0.0
  cheap_simulations: 4
  finish: true
  max_lead: 200
  max_staleness: 5000
  max_silence: 20.0
  address: null
  gpus_per_worker: null
learner:
  batch_size: 16
  reuse: 2.5
  learning_rate: 0.006
  warmup_steps: 20
  decay_steps: 2000
  cooldown: 0.15
  weight_decay: 0.08
  clip_norm: 2.0
  value_weight: 2.0
  activation_weight: 0.003
  revive_steps: 1500
  average_steps: 500
  threads: null
  optimizer: null
  schedule: null
  losses:
    ownership:
      _target_: hexzero.extend.SignLoss
      head: ownership
    winning_path:
      _target_: hexzero.extend.SignLoss
      head: winning_path
    reply:
      _target_: hexzero.extend.ChoiceLoss
      weight: 0.15
      head: reply
replay:
  min_positions: 32
  max_positions: 250000
  share: 0.35
curriculum:
- until_step: 1500
  until_spent: 0.2
  games:
  - size: 6
  warm_up: true
  within_game: false
- until_step: 5000
  until_spent: 0.5
  games:
  - size: 8
  warm_up: true
  within_game: false
- until_step: null
  until_spent: null
  games:
  - {}
  - {}
  - {}
  - swap: false
  - size: 8
  - size: 6
  warm_up: false
  within_game: true
evaluation:
  share: 0.0001
  games: 4
  simulations: 8
  final_games: 0
  final_simulations: 32
saving:
  seconds: 60.0
  keep: 12
callbacks: {}
