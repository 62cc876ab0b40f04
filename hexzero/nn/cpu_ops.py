"""The network's graph operations on the native CPU kernels, with their gradients."""

from typing import Any

import torch
from torch import Tensor

from hexzero import _core
from hexzero.nn.batch import GraphBatch


def suits(x: Tensor) -> bool:
    return (
        x.is_cpu
        and x.dtype == torch.float32
        and x.shape[1] % 16 == 0
        and not torch.is_autocast_enabled("cpu")
        and not torch.compiler.is_compiling()
    )


def _run(
    packed: _core.PackedWeight,
    x: Tensor,
    neighbors: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    relu: bool = False,
) -> Tensor:
    out = torch.empty(x.shape)
    added, skip = (None if t is None else t.detach().numpy() for t in (bias, residual))
    packed.convolve(
        x.detach().numpy(),
        neighbors.numpy(),
        added,
        skip,
        relu,
        out.numpy(),
        torch.get_num_threads(),
    )
    return out


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None, links: Tensor
    ) -> Tensor:
        out = _run(_core.PackedWeight(weight.detach().numpy()), x, links, bias, residual, True)
        ctx.save_for_backward(x, weight, links, out)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, links, out = (tensor.detach() for tensor in ctx.saved_tensors)
        grad = torch.ops.aten.threshold_backward(grad, out, 0)
        grad_x = _run(_core.PackedWeight(weight.numpy(), adjoint=True), grad, links)
        grad_weight = torch.empty(weight.shape)
        _core.weight_gradient(
            x.numpy(), grad.numpy(), links.numpy(), grad_weight.numpy(), torch.get_num_threads()
        )
        return grad_x, grad_weight, grad.sum(0), grad if ctx.needs_input_grad[3] else None, None


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    residual: Tensor | None,
    batch: GraphBatch,
    packed: _core.PackedWeight | None,
) -> Tensor:
    if packed is not None and not torch.is_grad_enabled():
        return _run(packed, x, batch.neighbors, bias, residual, True)
    return _Convolve.apply(x, weight, bias, residual, batch.neighbors)


def _native_pool(x: Tensor, node_ptr: Tensor) -> Tensor:
    out = torch.empty(len(node_ptr) - 1, 2 * x.shape[1])
    _core.pool(x.detach().numpy(), node_ptr.numpy(), out.numpy())
    return out


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, node_ptr: Tensor) -> Tensor:
        out = _native_pool(x, node_ptr)
        ctx.save_for_backward(x, node_ptr, out)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor, None]:
        x, node_ptr, out = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        grad = torch.empty(x.shape)
        _core.pool_gradient(x, node_ptr, out, grad_out.numpy(), grad.numpy())
        return grad, None


def pool(x: Tensor, batch: GraphBatch) -> Tensor:
    return (_Pool.apply if torch.is_grad_enabled() else _native_pool)(x, batch.node_ptr)
