# A layer norm ahead of each block, and one ahead of the heads.
block: normalised
