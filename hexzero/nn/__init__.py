"""The network, its batches and its checkpoints."""
