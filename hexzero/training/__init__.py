"""The loop that turns self-play and learning, and what it reports."""
