"""A batch's graphs side by side and padded to one size, as attention takes them."""

import torch
from torch import Tensor

from hexzero.graphs.batch import GraphBatch


def pad_graphs(x: Tensor, batch: GraphBatch) -> tuple[Tensor, Tensor]:
    """`x` as [graphs, width, channels], and a mask [graphs, width] that is true for its nodes.

    Padding is zero. An empty graph gets one node of zeros, since a softmax over none is NaN.
    """
    sizes = batch.node_ptr.diff()[:, None]
    width = batch.width or sizes.max().clamp(min=2).item()
    torch._check(width >= 2)  # or the exporter could not tell whether this axis broadcasts
    slots = torch.arange(width, device=x.device)
    real = slots < sizes
    # Each padded slot reads a different row, or the gradient would pile atomic additions on one.
    rows = (batch.node_ptr[:-1, None] + slots) % batch.node_ptr[-1:]
    dense = x.index_select(0, rows.flatten()).unflatten(0, rows.shape)
    return dense.where(real[..., None], 0), real | (slots == 0)


def unpad_graphs(dense: Tensor, batch: GraphBatch) -> Tensor:
    """Back to [nodes, channels]."""
    graph = batch.node_graph.long()
    slots = torch.arange(graph.shape[0], device=graph.device) - batch.node_ptr[graph]
    return dense.flatten(0, 1).index_select(0, graph * dense.shape[1] + slots)
