"""The network's graph operations. Each runs as a Triton or native CPU kernel, or in plain torch."""

from collections.abc import Callable
from types import ModuleType

import torch
from torch import Tensor

from hexzero._core import PackedWeight
from hexzero.devices import device, fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_ops, torch_ops
from hexzero.kernels.torch_ops import autocast_dtype, gather_convolve, scatter_pool

__all__ = ["add_per_graph", "convolve", "fuses", "gather_convolve", "pool", "scatter_pool"]


def fuses(where: torch.device, channels: int) -> bool:
    """Whether the built-in layers run as Triton kernels there.

    Triton has no code for Turing's tensor cores, so float16 is left to cuBLAS.
    """
    in_bf16 = device.precision(where) == torch.bfloat16
    return in_bf16 and channels % 16 == 0 and fast_paths.allowed("triton")


def _fused(x: Tensor, operation: Callable[[ModuleType], Tensor]) -> Tensor | None:
    """The result on the Triton kernels, or None if they do not apply."""
    if (
        torch.compiler.is_compiling()
        or x.dtype != torch.bfloat16
        or not 0 < x.numel() < 1 << 30  # the kernels' offsets are 32-bit
        or not fuses(x.device, x.shape[1])
    ):
        return None
    try:
        from hexzero.kernels import triton_ops

        return operation(triton_ops)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # Triton may be absent, or lack the C compiler that it needs
        fast_paths.give_up("triton", f"{type(error).__name__}: {error}")
        return None


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    residual: Tensor | None,
    batch: GraphBatch,
    packed: PackedWeight | None = None,
) -> Tensor:
    """relu(x @ weight[0] + sum over d of x[neighbour d] @ weight[1 + d] + bias + residual)."""
    if cpu_ops.suits(x):
        return cpu_ops.convolve(x, weight, bias, residual, batch, packed)
    x, out = x.to(autocast_dtype(x)), None
    if weight.shape[1:] == (x.shape[1], x.shape[1]):
        out = _fused(x, lambda ops: ops.convolve(x, weight, bias, residual, batch.neighbors))
    return gather_convolve(x, weight, bias, residual, batch) if out is None else out


def pool(x: Tensor, batch: GraphBatch) -> Tensor:
    """[graphs, 2 * channels]: the mean and the maximum of each graph's activations."""
    if cpu_ops.suits(x):
        return cpu_ops.pool(x, batch)
    out = _fused(x, lambda ops: ops.pool(x, batch.node_ptr))
    return scatter_pool(x, batch) if out is None else out


def add_per_graph(x: Tensor, rows: Tensor, batch: GraphBatch) -> Tensor:
    """Adds each graph's one of `rows` to all of its nodes."""
    out = _fused(x, lambda ops: ops.add_per_graph(x, rows, batch.node_graph, batch.node_ptr))
    return torch_ops.add_per_graph(x, rows, batch) if out is None else out
