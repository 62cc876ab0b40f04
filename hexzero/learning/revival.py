"""Restarts the built-in network's dead units, which no gradient reaches any more."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor

from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import ops
from hexzero.nn.network import Network

LEAST_ACTIVITY = 0.0005  # a unit that is on in a smaller share of its rows is dead
TYPICAL_OUTPUT = 0.3


@dataclass(frozen=True)
class _Layer:
    """Views of the parameters on both sides of a hidden layer, with its units along axis 0."""

    weight: Tensor
    bias: Tensor
    readers: list[Tensor]


def _layers(network: Network) -> Iterator[_Layer]:
    for block in cast(Any, network.blocks):
        readers = [block.second.matrix.movedim(1, 0)]
        if block.summary is not None:
            readers.append(block.summary.weight.unflatten(1, (2, -1)).movedim(2, 0))
        yield _Layer(block.first.matrix.movedim(2, 0), block.first.bias, readers)
    hidden, _, last = cast(Any, network.value)
    yield _Layer(hidden.weight, hidden.bias, [last.weight.T])


def _activity(network: Network, batch: GraphBatch) -> Iterator[tuple[Tensor, Tensor]]:
    """Each hidden layer's inputs, and the share of rows in which each of its units is on."""
    x = network.stem(network.with_features(batch).features()).relu()
    for block in cast(Any, network.blocks):
        yield x, (block.first(x, batch) > 0).float().mean(0)
        x = block(x, batch)
    pooled = ops.pool(x, batch)
    yield pooled, (network.value[0](pooled) > 0).float().mean(0)


@torch.no_grad()
def revive(network: Network, average: Network, batch: GraphBatch, seed: int) -> int:
    """Gives the units that are dead in `batch` new weights in both networks, and counts them.

    Nothing reads them at first, so the outputs stay as they were.
    """
    generator, count = torch.Generator().manual_seed(seed), 0
    measured = list(_activity(network, batch))
    for (inputs, activity), *copies in zip(
        measured, _layers(network), _layers(average), strict=True
    ):
        dead = activity < LEAST_ACTIVITY
        old = copies[0].weight[dead]
        weight = torch.randn(old.shape, generator=generator).to(old)
        fan_in = old.shape[1:].numel()
        weight *= TYPICAL_OUTPUT / (fan_in * inputs.square().mean()).sqrt().clamp(min=1)
        # Inputs are never negative, so without this bias a unit would start always on or off.
        bias = -(weight * inputs.mean(0)).flatten(1).sum(1)
        for layer in copies:
            layer.weight[dead], layer.bias[dead] = weight, bias
            for reader in layer.readers:
                reader[dead] = 0
        count += len(old)
    return count
