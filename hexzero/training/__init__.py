"""The learner and its run directory."""
