"""The network's two graph operations. Each is plain torch, with a native kernel for the CPU."""

import torch
from torch import Tensor
from torch.nn import functional

from hexzero import _core
from hexzero.nn import cpu_ops
from hexzero.nn.batch import GraphBatch


def gather_convolve(
    x: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None, batch: GraphBatch
) -> Tensor:
    """`convolve` as one gather and one matrix product, on any device."""
    if x.is_cuda and torch.is_autocast_enabled("cuda"):
        x = x.to(torch.get_autocast_dtype("cuda"))  # halves what the gather moves
    rows = functional.pad(x, (0, 0, 1, 0)).index_select(0, batch.taps)
    out = torch.addmm(bias, rows.view(len(x), -1), weight.flatten(0, 1))
    return (out if residual is None else out + residual).relu()


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    residual: Tensor | None,
    batch: GraphBatch,
    packed: _core.PackedWeight | None = None,
) -> Tensor:
    """relu(x @ weight[0] + sum over d of x[neighbour d] @ weight[1 + d] + bias + residual)."""
    if not cpu_ops.suits(x):
        return gather_convolve(x, weight, bias, residual, batch)
    return cpu_ops.convolve(x, weight, bias, residual, batch, packed)


def scatter_pool(x: Tensor, batch: GraphBatch) -> Tensor:
    """`pool` on any device. No shape depends on the data, so the host never waits for it."""
    x = x.to(torch.promote_types(x.dtype, torch.float32))
    zeros = x.new_zeros(batch.graphs, x.shape[1])
    mean = zeros.index_add(0, batch.node_graph, x) / batch.node_ptr.diff().clamp(min=1)[:, None]
    index = batch.node_graph.long()[:, None].expand_as(x)
    # Starting from -1 keeps the start out of ties, and so out of the gradient. x is never negative.
    return torch.cat([mean, (zeros - 1).scatter_reduce(0, index, x, "amax")], dim=1)


def pool(x: Tensor, batch: GraphBatch) -> Tensor:
    """[graphs, 2 * channels]: the mean and the maximum of each graph's activations."""
    if not cpu_ops.suits(x):
        return scatter_pool(x, batch)
    return cpu_ops.pool(x, batch)
