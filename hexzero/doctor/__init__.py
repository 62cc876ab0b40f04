"""Whether a recipe will work on this machine."""
