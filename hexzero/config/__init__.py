"""Typed, validated settings and their defaults. docs/configuration.md explains each key."""
