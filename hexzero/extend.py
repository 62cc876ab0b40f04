"""What your own networks, features, heads, losses and schedules are made from.

docs/extending.md shows each in use.
"""

from hexzero.nn.batch import BatchSpec, GraphBatch
from hexzero.nn.heads import GraphHead, NodeHead
from hexzero.nn.network import DirectionConv
from hexzero.nn.ops import pool
from hexzero.training.losses import ChoiceLoss, Loss, SignLoss, Targets, log_policy
from hexzero.training.schedule import Schedule

__all__ = [
    "BatchSpec",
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
