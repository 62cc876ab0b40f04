# The algorithm exactly as published, with no game knowledge.
tactics: false
simulations: 32
considered: 16
q_floor: 1.0e-8
