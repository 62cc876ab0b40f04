"""Many runs at once: sweeps, and their comparison."""
