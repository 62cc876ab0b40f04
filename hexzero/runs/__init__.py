"""A run's folder: its settings, saves and games."""
