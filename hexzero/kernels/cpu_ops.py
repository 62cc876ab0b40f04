"""The network's graph operations on the native CPU kernels, with their gradients."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor

from hexzero._core import convolve as native_convolve
from hexzero._core import pool as native_pool
from hexzero._core import pool_gradient, weight_gradient
from hexzero.devices import fast_paths

MAX_CHANNELS = 1024
# For arithmetic of so many bits: how far a network's logits may be from the exact ones, as the
# norm of the error over their own. Then the same for all gradients together, in `fixed_point()`.
TOLERANCE = {8: 5e-2, 16: 2e-3, 32: 1e-5}
GRADIENT_TOLERANCE = 0.1

_fixed_point = ContextVar("fixed_point", default=False)


@contextmanager
def fixed_point(allowed: bool = True) -> Iterator[None]:
    """Like autocast: within it, the kernels may multiply in 16-bit fixed point."""
    token = _fixed_point.set(allowed)
    try:
        yield
    finally:
        _fixed_point.reset(token)


def in_fixed_point() -> bool:
    return _fixed_point.get() and fast_paths.allowed("fixed_point")


def suits(x: Tensor) -> bool:
    return (
        x.is_cpu
        and x.dtype == torch.float32
        and x.shape[1] % 16 == 0
        and 0 < x.shape[1] <= MAX_CHANNELS
        and not torch.is_autocast_enabled("cpu")
        and not torch.compiler.is_compiling()
        and fast_paths.allowed("cpu_kernels")
    )


def _run(
    *tensors: Tensor | None, relu: bool = False, adjoint: bool = False, fixed: bool = False
) -> Tensor:
    """Convolves x, links, weight, bias and residual."""
    arrays: list[Any] = [None if t is None else t.detach().numpy() for t in tensors]
    (x, links, weight, bias, residual), threads = arrays, torch.get_num_threads()
    out = torch.empty(x.shape)
    native_convolve(x, links, weight, bias, residual, relu, adjoint, fixed, out.numpy(), threads)
    return out


class _Convolve(torch.autograd.Function):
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
        out = _run(x, links, weight, bias, residual, relu=relu)
        ctx.save_for_backward(x, weight, links, out if relu else None)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, links, out = ctx.saved_tensors
        if out is not None:
            grad = torch.ops.aten.threshold_backward(grad, out, 0)
        grad_x = _run(grad, links, weight, None, None, adjoint=True)
        grad_weight = torch.empty(weight.shape)
        weight_gradient(
            x.numpy(), grad.numpy(), links.numpy(), grad_weight.numpy(), torch.get_num_threads()
        )
        grad_residual = grad if ctx.needs_input_grad[3] else None
        return grad_x, grad_weight, grad.sum(0), grad_residual, None, None


def convolve(
    x: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None, links: Tensor, relu: bool
) -> Tensor:
    if torch.is_grad_enabled():
        return _Convolve.apply(x, weight, bias, residual, links, relu)
    return _run(x, links, weight, bias, residual, relu=relu, fixed=in_fixed_point())


def _native_pool(x: Tensor, node_ptr: Tensor) -> Tensor:
    out = torch.empty(len(node_ptr) - 1, 2 * x.shape[1])
    native_pool(x.detach().numpy(), node_ptr.numpy(), out.numpy())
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
        pool_gradient(x, node_ptr, out, grad_out.numpy(), grad.numpy())
        return grad, None


def pool(x: Tensor, node_ptr: Tensor) -> Tensor:
    return (_Pool.apply if torch.is_grad_enabled() else _native_pool)(x, node_ptr)
