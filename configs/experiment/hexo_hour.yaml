# @package _global_
# The shipped HeXO player.
defaults:
  - override /game: hexo

max_minutes: 60
cores: 1
model:
  blocks: 3
search:
  simulations: 24
  root_solver_nodes: 1000
learner:
  average_steps: 500
# A long game's graphs are large, and teach no more than a new game's.
curriculum:
  - { until_step: 1000000, games: [{ max_moves: 110 }] }
evaluation:
  share: 0
  final_games: 0
