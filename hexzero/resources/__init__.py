"""What a run needs of this machine: cores, cards and memory."""
