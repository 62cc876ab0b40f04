"""All of the built-in residual blocks as one native operation, with its gradient."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from hexzero._core import BlockPass
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_ops


def suits(x: Tensor) -> bool:
    """Only inside `cpu_ops.fixed_point()`; elsewhere each layer runs alone, in float32."""
    return cpu_ops.suits(x) and cpu_ops.in_fixed_point()


def is_unaltered(module: nn.Module) -> bool:
    """Whether calling it runs its class's `forward` and nothing else, so that the core may."""
    return not (
        module._forward_hooks
        or module._forward_pre_hooks
        or module._backward_hooks
        or module._backward_pre_hooks
        or "forward" in module.__dict__
    )


def is_matrix(module: nn.Module) -> bool:
    return type(module) is nn.Linear and module.bias is None and is_unaltered(module)


def flatten(blocks: Iterable[Any]) -> tuple[Tensor, list[bool]]:
    """The blocks' weights end to end, as the core takes them, and which blocks are pooled."""
    parts, pooled = [], []
    for block in blocks:
        parts += [block.first.weight, block.first.bias, block.second.weight, block.second.bias]
        pooled.append(block.summary is not None)
        if block.summary is not None:
            parts.append(block.summary.weight)
    return torch.cat([part.flatten() for part in parts]), pooled


class _Blocks(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weights: Tensor, pooled: list[bool], batch: GraphBatch, keep: bool
    ) -> Tensor:
        out = x.new_empty(x.shape)
        ctx.weight_count = len(weights)
        ctx.native = BlockPass(
            weights.detach().numpy(),
            pooled,
            keep,
            x.detach().numpy(),
            batch.neighbors.numpy(),
            batch.node_ptr.numpy(),
            out.numpy(),
            torch.get_num_threads(),
        )
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        grad_x = grad_out.new_empty(grad_out.shape)
        grad_weights = grad_out.new_empty(ctx.weight_count)
        ctx.native.backward(
            grad_out.numpy(), grad_x.numpy(), grad_weights.numpy(), torch.get_num_threads()
        )
        return grad_x, grad_weights, None, None, None


def run(blocks: Iterable[Any], x: Tensor, batch: GraphBatch) -> Tensor:
    """`for block in blocks: x = block(x, batch)`, for Blocks of two DirectionConvs."""
    return _Blocks.apply(x, *flatten(blocks), batch, torch.is_grad_enabled())
