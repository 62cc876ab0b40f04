"""What a block says about itself, so that nothing else need know its inside."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from hexzero.base.errors import InputError
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels.cpu_blocks import Described
from hexzero.nn.conv import DirectionConv

NARROWEST_MATRIX = 4  # one with fewer rows or columns gives scores or gates, and not features


class Block(nn.Module):
    """Built as `cls(spec, channels, **arguments)` and called as `(x, batch)`, giving the new `x`.

    If its constructor has the argument `pooled`, that is true in every `model.pool_every`-th block.
    A block need not derive from this class: whatever it does not declare is taken from here.
    """

    # False keeps it out of CUDA graphs and padded batches. Otherwise a trial decides.
    capturable: bool = True
    # The peak bytes of a learner's step for each channel of a node, as (the rest of the network's,
    # each block's), on the paths that a trace cannot see: "cpu_kernels" and "triton".
    fused_bytes: ClassVar[Mapping[str, tuple[int, int]]] = {}

    def ends(self, channels: int) -> tuple[nn.Module, nn.Module]:
        """The layers between the stem and the first block, and between the last and the heads."""
        return nn.Identity(), nn.Sequential(nn.LayerNorm(channels), nn.ReLU())

    def hidden_matrices(self) -> list[Tensor]:
        """The weights that Muon trains. One with more than two axes has its outputs last."""
        matrices: list[Tensor] = []
        for layer in self.modules():
            if isinstance(layer, DirectionConv):
                matrices.append(layer.matrix)
            elif not isinstance(layer, nn.Embedding):
                matrices += [
                    p
                    for name, p in layer.named_parameters(recurse=False)
                    if name.endswith("weight") and p.ndim == 2 and min(p.shape) >= NARROWEST_MATRIX
                ]
        return matrices

    def start_as_identity(self, x: Tensor, batch: GraphBatch) -> None:
        """Makes a new block give back its input, of which `x` is an example. The caller checks.

        This zeroes the last layer of each branch: from the end, each that still has an effect.
        """
        order: list[nn.Module] = []
        hooks = [m.register_forward_hook(lambda m, *_: order.append(m)) for m in self.modules()]
        out = self(x.clone(), batch)
        for hook in hooks:
            hook.remove()
        for layer in reversed(order):
            if torch.equal(out, x):
                return
            kept = {p: p.clone() for p in layer.parameters(recurse=False)}
            for parameter in kept:
                parameter.zero_()
            before, out = out, self(x.clone(), batch)
            if torch.equal(before, out):
                for parameter, values in kept.items():
                    parameter.copy_(values)

    def describe(self) -> Described | None:
        """For the native core, which knows only built-in blocks."""
        return None


def declared(module: nn.Module, name: str) -> Any:
    """What a block or a user's network has under one of Block's names, or else Block's default."""
    default: Callable[..., Any] = getattr(Block, name)
    own = getattr(module, name, None)
    if own is None or isinstance(own, nn.Module | Tensor):  # a layer that happens to have the name
        return partial(default, module) if callable(default) else default
    if callable(own) != callable(default):
        kind = "a method" if callable(default) else "a plain attribute"
        raise InputError(f"{type(module).__name__}.{name} must be {kind}")
    return own
