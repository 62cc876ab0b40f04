"""Matches, ratings and solved positions."""
