# @package _global_
game:
  name: hex
  size: 11
  swap: false
# Small boards teach connection at a fraction of the cost, and no weight depends on the size.
curriculum:
  - { until_step: 300, warm_up: true, games: [{ size: 5 }, { size: 6 }] }
  - { until_step: 2000, warm_up: true, games: [{ size: 7 }] }
  - { until_step: 6000, warm_up: true, games: [{ size: 8 }, { size: 9 }] }
