"""Positions as graphs, and batches of them."""
