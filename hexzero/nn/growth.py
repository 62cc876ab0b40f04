"""Carries a network's function into a larger one."""

from typing import Any, cast

import torch
from torch import Tensor

from hexzero.base.errors import InputError
from hexzero.nn.network import Network


def _obstacles(source: Network, target: Network) -> list[str]:
    old, new = (
        {"game": s.game.name, "encoder": s.encoder, **{f"model.{k}": v for k, v in s.model}}
        for s in (source.spec, target.spec)
    )
    free = {"model.heads"}
    if source.body is None and source.spec.model.conv == "direction":
        free |= {key for key in ("model.blocks", "model.channels") if new[key] >= old[key]}
        kept = list(source.spec.model.features.items())
        if list(target.spec.model.features.items())[: len(kept)] == kept:
            free.add("model.features")
    elif source.body is not None:
        free |= {
            "model.blocks",
            "model.channels",
            "model.pool_every",
        }  # a user's has no use for them
    return [f"{k} ({old[k]} to {new[k]})" for k in old if old[k] != new[k] and k not in free]


def _widen(old: Tensor, new: Tensor, outputs: int, inputs: int) -> None:
    """Old outputs ignore new inputs. New outputs keep their random weights, so that they learn."""
    new = new.narrow(outputs, 0, old.shape[outputs])
    new.zero_()
    new.narrow(inputs, 0, old.shape[inputs]).copy_(old)


def _copy(name: str, old: Tensor, new: Tensor) -> None:
    if old.shape == new.shape:
        new.copy_(old)
    elif old.ndim == 1:
        new[: len(old)] = old
    elif old.ndim == 3:  # [taps, in, out]
        _widen(old, new, outputs=2, inputs=1)
    elif name.endswith(("summary.weight", "value.0.weight")):  # [out, the means and the maxima]
        _widen(old.unflatten(1, (2, -1)), new.unflatten(1, (2, -1)), outputs=0, inputs=2)
    else:
        _widen(old, new, outputs=0, inputs=1)


@torch.no_grad()
def grow(source: Network, target: Network) -> None:
    """Gives a new `target` the policy and value of `source`.

    It may have more blocks, channels and features. A head is kept if it is unchanged.
    """
    if obstacles := _obstacles(source, target):
        raise InputError(f"it cannot change {', '.join(obstacles[:4])}")
    weights = target.state_dict()
    heads = target.spec.model.heads
    same_heads = {name for name, part in source.spec.model.heads.items() if heads.get(name) == part}
    for name, old in source.state_dict().items():
        kind, part, *_ = name.split(".")
        if kind != "heads":
            _copy(name, old, weights[name])
        elif part in same_heads and old.shape == weights[name].shape:
            weights[name].copy_(old)
    if target.body is None:
        # Activations are never negative, so a block whose second layer is zero changes nothing.
        for block in target.blocks[len(source.blocks) :]:
            cast(Any, block).second.matrix.zero_()
