"""The network's graph operations. Each runs as a Triton or native CPU kernel, or in plain torch."""

from collections.abc import Callable
from types import ModuleType

import torch
from torch import Tensor

from hexzero.devices import device, fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_ops, torch_ops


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
        or torch_ops.autocast_dtype(x) != torch.bfloat16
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
    activation: bool = True,
) -> Tensor:
    """x @ weight[0] + sum over d of x[neighbour d] @ weight[1 + d] + bias + residual.

    With `activation`, a ReLU follows. Under autocast, a float32 residual gives a float32 sum.
    """
    square, out = weight.shape[1] == weight.shape[2], None
    if residual is not None:
        residual = residual.expand(x.shape[0], weight.shape[2])
    if square and cpu_ops.suits(x):
        return cpu_ops.convolve(x, weight, bias, residual, batch.neighbors, activation)
    x = x.to(torch_ops.autocast_dtype(x))  # casting first halves what a gather moves
    given = x, weight, bias, residual
    if square:
        out = _fused(x, lambda ops: ops.convolve(*given, batch.neighbors, activation))
    return torch_ops.convolve(*given, batch, activation) if out is None else out


def pool(x: Tensor, batch: GraphBatch) -> Tensor:
    """[graphs, 2 * channels]: the mean and the maximum over each graph, or zeros if it is empty."""
    if cpu_ops.suits(x):
        return cpu_ops.pool(x, batch.node_ptr)
    out = _fused(x, lambda ops: ops.pool(x, batch.node_ptr))
    return torch_ops.pool(x, batch) if out is None else out


def add_per_graph(x: Tensor, rows: Tensor, batch: GraphBatch) -> Tensor:
    """Adds each graph's one of `rows` to all of its nodes."""
    out = _fused(x, lambda ops: ops.add_per_graph(x, rows, batch.node_graph, batch.node_ptr))
    return torch_ops.add_per_graph(x, rows, batch) if out is None else out
