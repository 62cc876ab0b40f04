"""What your own networks, features, heads, losses and schedules are made from.

docs/extending.md shows each in use.
"""

from hexzero.graphs.batch import BatchSpec, GraphBatch
from hexzero.kernels.ops import pool
from hexzero.learning.losses import ChoiceLoss, Loss, SignLoss, Targets, log_policy
from hexzero.learning.schedule import Schedule
from hexzero.nn.blocks.base import Block
from hexzero.nn.conv import DirectionConv
from hexzero.nn.heads import GraphHead, NodeHead

__all__ = [
    "BatchSpec",
    "Block",
    "ChoiceLoss",
    "DirectionConv",
    "GraphBatch",
    "GraphHead",
    "Loss",
    "NodeHead",
    "Schedule",
    "SignLoss",
    "Targets",
    "log_policy",
    "pool",
]
