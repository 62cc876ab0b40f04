"""Carries a network's function into a larger one, and checks that it has arrived."""

import copy

import torch
from torch import Tensor, nn

from hexzero.base.errors import InputError
from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.blocks.base import declared
from hexzero.nn.blocks.normalised import NormalisedBlock
from hexzero.nn.conv import DirectionConv
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network

TOLERANCE = 1e-4  # of the size of the numbers compared
NEW_CHANNEL_BIAS = 0.5  # or the ReLU after a norm would pass no gradient to a channel of zeros


def _obstacles(source: Network, target: Network) -> list[str]:
    old, new = (
        {"game": s.game.name, "encoder": s.encoder, **{f"model.{k}": v for k, v in s.model}}
        for s in (source.spec, target.spec)
    )
    free = {"model.heads"}
    if source.body is None:
        sizes = ["model.blocks", *["model.channels"] * (old["model.conv"] == "direction")]
        free |= {key for key in sizes if new[key] >= old[key]}
        kept = list(source.spec.model.features.items())
        if list(target.spec.model.features.items())[: len(kept)] == kept:
            free.add("model.features")
    else:  # a user's network has no use for them
        free |= {"model.blocks", "model.channels", "model.pool_every"}
    return [f"{k} ({old[k]} to {new[k]})" for k in old if old[k] != new[k] and k not in free]


def _places(old: int, new: int, channels: tuple[int, int]) -> Tensor:
    """Where an axis's old units go. It may be several runs of channels, as means and maxima are."""
    runs = old // channels[0]
    if (old, new) != (runs * channels[0], runs * channels[1]):
        return torch.arange(old)
    return torch.arange(new).view(runs, -1)[:, : channels[0]].flatten()


def _widen(old: Tensor, new: Tensor, outputs: int, places: list[Tensor]) -> None:
    """Old outputs ignore new inputs. New outputs keep their random weights, so that they learn."""
    new.index_fill_(outputs, places[outputs], 0)
    new[torch.meshgrid(*places, indexing="ij")] = old


def _copy_weights(source: Network, target: Network) -> None:
    weights, heads = target.state_dict(), target.spec.model.heads
    channels = source.spec.model.channels, target.spec.model.channels
    same_heads = {name for name, part in source.spec.model.heads.items() if heads.get(name) == part}
    for name, old in source.state_dict().items():
        kind, part, *_ = name.split(".")
        new = weights.get(name)
        if kind == "heads" and (part not in same_heads or new is None or new.shape != old.shape):
            continue
        if new is None or new.ndim != old.ndim or any(map(int.__gt__, old.shape, new.shape)):
            raise InputError(f"the larger network has no room for {name}")
        if new.shape == old.shape:
            new.copy_(old)
            continue
        places = [_places(*sizes, channels) for sizes in zip(old.shape, new.shape, strict=True)]
        if new is weights["stem.weight"]:
            places[1] = torch.arange(old.shape[1])  # these are features
        layer = target.get_submodule(name.rpartition(".")[0])
        # torch's layers have their outputs first, and a graph convolution has them last.
        _widen(old, new, -1 if isinstance(layer, DirectionConv) or new.ndim == 3 else 0, places)


def _keep_norms(target: Network, kept: int, old: int) -> None:
    """Makes the layer norms of a widened trunk give their `old` channels what they gave before.

    New channels start at 0. Old ones lose their mean, which a norm ignores, and grow until the
    variance of all is what theirs was. The norms' gains then take that growth back.
    """
    writers = [(target.stem.weight, 0), (target.stem.bias, 0)]
    norms = [target.before_heads.get_submodule("0")]
    for block in target.blocks[:kept]:
        assert isinstance(block, NormalisedBlock)
        writers += [(block.second.matrix, -1), (block.second.bias, 0)]
        writers += [] if block.summary is None else [(block.summary.weight, 0)]
        norms.append(block.norm)
    growth = (len(target.stem.bias) / old) ** 0.5
    for parameter, outputs in writers:
        rows = parameter.movedim(outputs, 0)
        rows[:old] = (rows[:old] - rows[:old].mean(0)) * growth
        rows[old:] = 0
    for norm in norms:
        gain, bias = norm.parameters()
        gain[:old] /= growth
        bias[old:] = NEW_CHANNEL_BIAS


def _gap(actual: Tensor, expected: Tensor) -> float:
    return ((actual - expected).norm() / expected.norm().clamp(min=1)).item()


def _learns(block: nn.Module, x: Tensor, batch: GraphBatch) -> bool:
    """A layer of zeros behind a ReLU would stay so for ever."""
    twin = copy.deepcopy(block)
    with torch.enable_grad():
        twin(x.clone().requires_grad_().clone(), batch).square().sum().backward()
    return any(p.grad is not None and bool(p.grad.any()) for p in twin.parameters())


def _deepen(target: Network, kept: int, batch: GraphBatch) -> None:
    batch = target.with_features(batch)
    x = target.after_stem(target.stem(batch.features()))
    for place, block in enumerate(target.blocks):
        if place < kept:
            x = block(x, batch)
            continue
        declared(block, "start_as_identity")(x, batch)
        if not (_gap(block(x.clone(), batch), x) <= TOLERANCE and _learns(block, x, batch)):
            raise InputError(
                f"model.blocks cannot grow, as a new {type(block).__name__} does not start as an "
                "identity that can learn. It can say how to in `start_as_identity`"
            )


@torch.no_grad()
def grow(source: Network, target: Network) -> None:
    """Gives a new `target` the policy and value of `source`, or says why it cannot.

    It may have more blocks, channels and features. A head is kept if it is unchanged.
    """
    if obstacles := _obstacles(source, target):
        raise InputError(f"it cannot change {', '.join(obstacles[:4])}")
    _copy_weights(source, target)
    old, new = (network.spec.model.model_dump(exclude={"heads"}) for network in (source, target))
    if source.body is not None or old == new:
        return
    if new["block"] == "normalised" and new["channels"] > old["channels"]:
        _keep_norms(target, len(source.blocks), old["channels"])
    batch = GraphBatch.from_states(random_positions(target.spec, 12)[3::4], target.spec.encoder)
    training = target.training
    with fast_paths.without(["cpu_kernels"]):  # the probe has yet to check them
        _deepen(target.eval(), len(source.blocks), batch)
        gap = max(map(_gap, target(batch), copy.deepcopy(source).eval()(batch)))
    target.train(training)
    if not gap <= TOLERANCE:
        cause = "a block or a feature is built differently in the larger network"
        if old["channels"] != new["channels"]:
            cause = (
                "model.channels cannot grow where a layer mixes them all, as a LayerNorm or "
                "attention does, in a block or in its `ends`"
            )
        raise InputError(f"its outputs would change by {gap:.1%}: {cause}. Use it as a `teacher`")
