"""All of the built-in residual blocks as one native operation, with its gradient."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hexzero._core import BlockPass
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_ops


class Described(NamedTuple):
    """A block of a kind that the core knows, with its weights in the order of blocks.hpp."""

    weights: list[Tensor]
    pooled: bool
    normalised: bool


def suits(x: Tensor) -> bool:
    """Only for learning inside `cpu_ops.fixed_point()`. Elsewhere each layer runs alone."""
    return cpu_ops.suits(x) and cpu_ops.in_fixed_point() and torch.is_grad_enabled()


def flatten(blocks: Sequence[Described], last: nn.Module) -> tuple[Tensor, list[bool], bool]:
    """As the core takes them: the weights end to end, and the blocks' kinds.

    `last` is the norm and ReLU after normalised blocks, which the core runs too, or an identity.
    """
    parts = [*(part for block in blocks for part in block.weights), *last.parameters()]
    weights = torch.cat([part.flatten() for part in parts])
    return weights, [block.pooled for block in blocks], blocks[0].normalised


class _Blocks(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weights: Tensor,
        pooled: list[bool],
        normalised: bool,
        batch: GraphBatch,
    ) -> Tensor:
        out = x.new_empty(x.shape)
        ctx.weight_count = len(weights)
        ctx.native = BlockPass(
            weights.detach().numpy(),
            pooled,
            normalised,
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


def run(blocks: Sequence[Described], last: nn.Module, x: Tensor, batch: GraphBatch) -> Tensor:
    """`for block in blocks: x = block(x, batch)`, and then `last(x)`."""
    return _Blocks.apply(x, *flatten(blocks, last), batch)
