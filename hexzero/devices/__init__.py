"""What this machine has: its cores and GPUs, and the fast paths that work on them."""
