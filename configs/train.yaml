# Every key and its default: `hexzero train --cfg job`, or docs/configuration.md.
defaults:
  - schema
  - _self_
  - game: hex
  - model: direction
  - search: gumbel
  - selfplay: local
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# What the recipes of all games share. A run that was saved before a key existed has the schema's.
model:
  block: normalised
learner:
  cooldown: 0.15
  weight_decay: 0.08
  average_steps: 500

hydra:
  # The trainer makes and guards its own run directory.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${sweep_dir:${run_dir},runs/sweep-${now:%Y%m%d-%H%M%S}}
    subdir: ${job_dir:${run_dir},${hydra.job.num}}
  help:
    app_name: hexzero train
    template: |
      usage: hexzero train [--multirun] [--config-dir DIR] [--cfg job] [KEY=VALUE ...]

      Trains a network by self-play. `hexzero manual configuration` explains every key.

        KEY=VALUE         sets a key, or chooses a file of a group
        --multirun, -m    trains once for each combination of values with commas between them
        --config-dir DIR  also looks there for the groups' files, such as experiment/mine.yaml
        --cfg job         prints the settings and does not train
        --hydra-help      lists Hydra's other flags

      Examples:
        hexzero train game=hexo max_minutes=10 run_dir=runs/mine
        hexzero train resume=runs/mine max_minutes=30
        hexzero train --multirun search=gumbel,puct seed=0,1,2 run_dir=runs/sweep

      Groups:
      $APP_CONFIG_GROUPS
      Keys:
      $CONFIG
