"""The network's graph operations on the Triton kernels, with their gradients.

Tile sizes are fixed, since tuning them at run time would wait for the device inside a CUDA graph's
capture, and make results depend on the clock.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from hexzero.kernels import triton_kernels as kernels
from hexzero.kernels.torch_ops import adjoint

ROWS = 128  # nodes in a block of the convolution
TILE = {"ROWS": 64, "COLUMNS": 32}  # of the kernels that multiply no matrices
SPANS = 36  # the weights' gradient sums at most this many parts: with 7 taps, about two a processor


def _blocks(count: int, size: int) -> int:
    return -(-count // size)


def _launch(kernel: Any, grid: tuple[int, ...], *arguments: Any, **options: int) -> None:
    # Triton launches on the current device, wherever the tensors are.
    with torch.cuda.device_of(arguments[0]):
        kernel[grid](*arguments, **options)


def _product_options(channels: int) -> tuple[int, dict[str, int]]:
    """How many tiles the output channels make, and the options that both products share."""
    width = next(width for width in (128, 96, 80, 64, 48, 32, 16) if channels % width == 0)
    wide = 1 << (width.bit_length() - 1)
    return channels // width, {
        "CHANNELS": channels,
        "WIDE": wide,
        "NARROW": width - wide,
        "num_warps": 8 if width > 64 else 4,
        # A row is loaded through its neighbour's index, and each of the two takes half the stages.
        "num_stages": 5,
    }


def _registers(most: int) -> dict[str, int]:
    """Left to choose, NVIDIA's assembler spills a register or two to fit in one more block."""
    return {} if torch.version.hip else {"maxnreg": most}


def _convolve(
    x: Tensor,
    links: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    relu: bool = False,
) -> Tensor:
    finish = (residual is not None) + 2 * (bias is not None) + 4 * relu
    # What is absent is not read, but a stand-in of its usual type saves a compilation.
    bias = weight.view(torch.float32) if bias is None else bias
    residual = x if residual is None else residual
    (nodes, channels), out = x.shape, torch.empty_like(residual)
    tiles, options = _product_options(channels)
    tensors = x, links, weight, bias, residual, out
    # A whole tile of float32 residuals would not fit the registers beside the sums.
    rows = ROWS // 2 if options["WIDE"] == 128 and out.dtype != x.dtype else ROWS
    options |= {"ROWS": rows, "DEPTH": 16 if channels % 32 else 32}
    options |= _registers(128 if options["num_warps"] == 8 else 168)  # two blocks, or three
    _launch(kernels.convolve, (_blocks(nodes, rows), tiles), *tensors, nodes, finish, **options)
    return out


def _weight_gradient(x: Tensor, neighbors: Tensor, grad: Tensor) -> Tensor:
    (nodes, channels), rows = x.shape, 32
    tiles, options = _product_options(channels)
    inputs = min(128, 1 << (channels - 1).bit_length())
    span = rows * max(8, _blocks(nodes, SPANS * rows))
    grid = 7 * _blocks(channels, inputs), tiles, _blocks(nodes, span)
    parts = x.new_empty((grid[2], 7, channels, channels), dtype=torch.float32)
    options |= {"ROWS": rows, "INPUTS": inputs} | _registers(168)
    _launch(kernels.weight_gradient, grid, x, neighbors, grad, parts, nodes, span, **options)
    return parts.sum(0)


def _activation_gradient(grad_out: Tensor, out: Tensor) -> tuple[Tensor, Tensor]:
    (nodes, channels), grad = out.shape, torch.empty_like(out)
    grid = _blocks(nodes, TILE["ROWS"]), _blocks(channels, TILE["COLUMNS"])
    parts = out.new_empty((grid[0], channels), dtype=torch.float32)
    _launch(kernels.activation_gradient, grid, grad_out, out, grad, parts, nodes, channels, **TILE)
    return grad, parts.sum(0)


class _Convolve(torch.autograd.Function):
    """Takes float32 weights, so that their gradient is never rounded to bf16."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        residual: Tensor | None,
        links: Tensor,
        relu: bool,
    ) -> Tensor:
        weight = weight.to(x.dtype).contiguous()
        out = _convolve(x, links, weight, bias, residual, relu)
        ctx.save_for_backward(x, weight, links, out if relu else None)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, links, out), grad = ctx.saved_tensors, grad.contiguous()
        if out is None:
            grad_bias = grad.sum(0, dtype=torch.float32)
        else:
            grad, grad_bias = _activation_gradient(grad, out)
        grad_residual = grad if ctx.needs_input_grad[3] else None
        grad = grad.to(x.dtype)
        grad_x = _convolve(grad, links, adjoint(weight).contiguous())
        return grad_x, _weight_gradient(x, links, grad), grad_bias, grad_residual, None, None


def convolve(
    x: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None, links: Tensor, relu: bool
) -> Tensor:
    if residual is not None:
        residual = residual.to(torch.promote_types(x.dtype, residual.dtype)).contiguous()
    bias = bias.float().contiguous()
    return _Convolve.apply(x.contiguous(), weight, bias, residual, links.contiguous(), relu)


def _pool(x: Tensor, node_ptr: Tensor) -> Tensor:
    graphs, channels = len(node_ptr) - 1, x.shape[1]
    out = x.new_empty((graphs, 2 * channels), dtype=torch.float32)
    grid = graphs, _blocks(channels, TILE["COLUMNS"])
    _launch(kernels.pool, grid, x, node_ptr, out, channels, **TILE)
    return out


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, node_ptr: Tensor) -> Tensor:
        out = _pool(x, node_ptr)
        ctx.save_for_backward(x, node_ptr, out)
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor, None]:
        x, node_ptr, out = ctx.saved_tensors
        grad, channels = torch.empty_like(x), x.shape[1]
        grid = len(out), _blocks(channels, TILE["COLUMNS"])
        tensors = x, node_ptr, out, grad_out.contiguous(), grad
        _launch(kernels.pool_gradient, grid, *tensors, channels, **TILE)
        return grad, None


def pool(x: Tensor, node_ptr: Tensor) -> Tensor:
    return _Pool.apply(x.contiguous(), node_ptr)


class _AddPerGraph(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, rows: Tensor, node_graph: Tensor, node_ptr: Tensor) -> Tensor:
        ctx.save_for_backward(node_ptr)
        return rows.to(x.dtype).index_select(0, node_graph).add_(x)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (node_ptr,) = ctx.saved_tensors
        means = _pool(grad.contiguous(), node_ptr)[:, : grad.shape[1]]
        return grad, means * node_ptr.diff()[:, None], None, None


add_per_graph = _AddPerGraph.apply
