# The AlphaZero baseline: PUCT, Dirichlet noise at the root, and visit counts as the policy target.
# It has the same tactics as search=gumbel, so that only the algorithm differs.
algorithm: puct
dirichlet_weight: 0.25
temperature: 1.0
temperature_moves: 10
