run_dir: run-v1
resume: null
init_from: null
seed: 0
device: cpu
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
  channels: 16
  blocks: 1
  pool_every: 1
  conv: direction
  conv_args: {}
search:
  simulations: 4
  considered: 8
  noise: 1.0
  c_visit: 50.0
  c_scale: 0.1
  q_floor: 0.1
  tactics: true
  solver_nodes: 0
  root_solver_nodes: 0
  cache: 128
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
  max_lead: 200
  max_staleness: 1000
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
  average_steps: 200
  threads: null
replay:
  min_positions: 32
  max_positions: 250000
  share: 0.35
curriculum: []
evaluation:
  share: 0.01
  games: 4
  simulations: 8
  final_games: 0
  final_simulations: 32
saving:
  seconds: 60.0
  keep: 12
