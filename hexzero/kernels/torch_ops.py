"""The network's graph operations in plain torch: the reference, and the fallback on any device."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from hexzero.graphs.batch import GraphBatch


def autocast_dtype(x: Tensor) -> torch.dtype:
    """The type in which autocast, if it is on, would multiply `x`."""
    kind = x.device.type
    if kind == "meta" or x.dtype == torch.float64 or not torch.is_autocast_enabled(kind):
        return x.dtype
    return torch.get_autocast_dtype(kind)


def opposite(by_tap: Tensor) -> Tensor:
    """Exchanges each direction with its reverse, in a tensor of [7, ...]."""
    return torch.cat([by_tap[:1], by_tap[4:], by_tap[1:4]])


def adjoint(weight: Tensor) -> Tensor:
    """The weights of the convolution that carries gradients back."""
    return opposite(weight.mT)


def _gather(x: Tensor, taps: Tensor) -> Tensor:
    """[nodes, 7 * channels]"""
    return functional.pad(x, (0, 0, 1, 0)).index_select(0, taps).view(-1, 7 * x.shape[1])


class _GatherProduct(torch.autograd.Function):
    """Every link has its reverse, so gradients come back by the same gather.

    Autograd would scatter them with atomic additions, all the missing neighbours' to one row.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, weight: Tensor, bias: Tensor, taps: Tensor) -> Tensor:
        return torch.addmm(bias, _gather(x, taps), weight.flatten(0, 1))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        x, weight, _, taps = inputs
        ctx.save_for_backward(x, weight, taps)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, taps = ctx.saved_tensors
        gathered = _gather(grad, taps)
        grad_weight = opposite((x.T @ gathered).unflatten(1, (7, -1)).transpose(0, 1))
        return gathered @ adjoint(weight).flatten(0, 1), grad_weight, grad.sum(0), None


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    residual: Tensor | None,
    batch: GraphBatch,
    activation: bool,
) -> Tensor:
    """`ops.convolve` as one gather and one matrix product, in the type of `x`."""
    product = _GatherProduct.apply if torch.is_grad_enabled() else _GatherProduct.forward
    out = product(x, weight.to(x.dtype), bias.to(x.dtype), batch.taps)
    out = out if residual is None else out + residual
    return out.relu() if activation else out


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def pool(x: Tensor, batch: GraphBatch) -> Tensor:
    """`ops.pool`. No shape depends on the data, so the host never waits for the device."""
    x, sizes = _widened(x), batch.node_ptr.diff().unsqueeze(1)
    zeros = x.new_zeros(batch.graphs, x.shape[1])
    index = batch.node_graph.long().unsqueeze(1).expand_as(x)
    # index_add would export to ONNX as ScatterND, which onnxruntime races on when indices repeat.
    mean = zeros.scatter_add(0, index, x) / sizes.clamp(min=1)
    # Even with include_self=False, a start that ties with the maximum takes some of its gradient.
    start = zeros.masked_fill(sizes > 0, -torch.inf)
    return torch.cat([mean, start.scatter_reduce(0, index, x, "amax")], dim=1)


def add_per_graph(x: Tensor, rows: Tensor, batch: GraphBatch) -> Tensor:
    """`ops.add_per_graph`. A graph's gradient is a sum over its nodes, which bf16 cannot hold."""
    if rows.requires_grad:
        rows = _widened(rows)
    return rows.index_select(0, batch.node_graph).to(x.dtype).add_(x)
