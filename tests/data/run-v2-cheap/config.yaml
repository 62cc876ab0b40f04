# game.size=4 model.channels=4 model.blocks=1 model.pool_every=0 search.simulations=4 selfplay.games=8 learner.batch_size=16 replay.min_positions=32 evaluation.share=0 evaluation.final_games=0 cores=1 device=cpu probe=false deterministic=true max_steps=30 selfplay.cheap_rate=0.5 selfplay.cheap_simulations=2
run_dir: /tmp/run-v3-cheap
resume: null
init_from: null
teacher: null
records: []
seed: 0
device: cpu
probe: false
without: []
cores: 1
max_minutes: 5.0
max_steps: 30
deterministic: true
game:
  name: hex
  size: 4
  swap: false
encoder: tactical
model:
  channels: 4
  blocks: 1
  pool_every: 0
  conv: direction
  conv_args: {}
  network: null
  features: {}
  heads: {}
search:
  algorithm: gumbel
  considered: 8
  noise: 1.0
  c_visit: 50.0
  c_scale: 0.1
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
  opening_moves: 2
  stray_rate: 0.0
  td_lambda: 0.85
  resign_value: 0.95
  play_out_rate: 0.2
  cheap_rate: 0.5
  cheap_simulations: 2
  finish: false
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
  weight_decay: 0.03
  clip_norm: 2.0
  value_weight: 2.0
  activation_weight: 0.003
  revive_steps: 0
  average_steps: 200
  threads: null
  optimizer: null
  schedule: null
  losses: {}
replay:
  min_positions: 32
  max_positions: 250000
  share: 0.35
curriculum:
- until_step: 300
  games:
  - size: 5
  - size: 6
  warm_up: true
- until_step: 2000
  games:
  - size: 7
  warm_up: true
- until_step: 6000
  games:
  - size: 8
  - size: 9
  warm_up: true
evaluation:
  share: 0.0
  games: 32
  simulations: 8
  final_games: 0
  final_simulations: 32
saving:
  seconds: 60.0
  keep: 12
callbacks: {}
