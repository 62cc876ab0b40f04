"""Leaves in, evaluations out."""
