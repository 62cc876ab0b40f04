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

hydra:
  # The trainer makes and guards its own run directory.
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: runs/sweep-${now:%Y%m%d-%H%M%S}
  help:
    app_name: hexzero train
