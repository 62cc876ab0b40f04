"""One gradient step."""
