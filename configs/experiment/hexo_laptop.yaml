# @package _global_
# HeXO under full rules, on one core or two. The shipped player began with it.
defaults:
  - override /game: hexo

max_minutes: 30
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
