"""Everything that chooses moves: bots, networks and outside engines."""
