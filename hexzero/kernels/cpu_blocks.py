"""All of the built-in residual blocks as one native operation, with its gradient."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

from hexzero._core import BlockPass
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_ops


class Described(NamedTuple):
    """A block of a kind that the core knows, with its weights in the order of blocks.hpp."""

    kind: Literal["relu", "relu_pooled"]
    weights: list[Tensor]


def suits(x: Tensor) -> bool:
    """Only for learning inside `cpu_ops.fixed_point()`. Elsewhere each layer runs alone."""
    return cpu_ops.suits(x) and cpu_ops.in_fixed_point() and torch.is_grad_enabled()


def flatten(blocks: Sequence[Described]) -> tuple[Tensor, list[bool]]:
    """The blocks' weights end to end, and their kinds, as the core takes them."""
    weights = torch.cat([part.flatten() for block in blocks for part in block.weights])
    return weights, [block.kind == "relu_pooled" for block in blocks]


class _Blocks(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weights: Tensor, kinds: list[bool], batch: GraphBatch
    ) -> Tensor:
        out = x.new_empty(x.shape)
        ctx.weight_count = len(weights)
        ctx.native = BlockPass(
            weights.detach().numpy(),
            kinds,
            False,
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
        return grad_x, grad_weights, None, None


def run(blocks: Sequence[Described], x: Tensor, batch: GraphBatch) -> Tensor:
    """`for block in blocks: x = block(x, batch)`."""
    return _Blocks.apply(x, *flatten(blocks), batch)
