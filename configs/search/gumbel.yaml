# Gumbel search with the game's tactics and proofs.
tactics: true
