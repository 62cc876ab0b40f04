"""What your own blocks, networks, features, heads, losses and schedules are made from.

docs/extending.md shows each in use.
"""

from hexzero.graphs.batch import BatchSpec, GraphBatch
from hexzero.graphs.dense import pad_graphs, unpad_graphs
from hexzero.kernels.ops import add_per_graph, pool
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
    "add_per_graph",
    "log_policy",
    "pad_graphs",
    "pool",
    "unpad_graphs",
]
