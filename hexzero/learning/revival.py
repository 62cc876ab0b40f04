"""Restarts dead units, which no gradient reaches any more."""

import torch
from torch import Tensor, nn

from hexzero.graphs.batch import GraphBatch
from hexzero.nn.network import Network

LEAST_ACTIVITY = 0.0005  # a unit that is on in a smaller share of its rows is dead
TYPICAL_OUTPUT = 0.3


def _measure(network: Network, batch: GraphBatch) -> dict[nn.Module, tuple[Tensor, ...]]:
    """For each layer: the share of rows in which each unit is on, and its inputs' two moments."""
    measured: dict[nn.Module, tuple[Tensor, ...]] = {}

    def note(layer: nn.Module, given: tuple[Tensor, ...], out: Tensor) -> None:
        x = given[0]
        measured[layer] = (out > 0).float().mean(0), x.mean(0), x.square().mean()

    hooks = [units.layer.register_forward_hook(note) for units in network.revivable()]
    network.eval()(batch)
    network.train()
    for hook in hooks:
        hook.remove()
    return measured


@torch.no_grad()
def revive(network: Network, average: Network, batch: GraphBatch, seed: int) -> int:
    """Gives the units that are dead in `batch` new weights in both networks, and counts them.

    Nothing reads them at first, so the outputs stay as they were.
    """
    generator, count = torch.Generator().manual_seed(seed), 0
    measured = _measure(network, batch)
    for copies in zip(network.revivable(), average.revivable(), strict=True):
        activity, mean, mean_square = measured[copies[0].layer]
        dead = activity < LEAST_ACTIVITY
        old = copies[0].weight[dead]
        weight = torch.randn(old.shape, generator=generator).to(old)
        fan_in = old.shape[1:].numel()
        weight *= TYPICAL_OUTPUT / (fan_in * mean_square).sqrt().clamp(min=1)
        # Inputs may all be positive, so without this bias a unit would start always on or off.
        bias = -(weight * mean).flatten(1).sum(1)
        for layer in copies:
            layer.weight[dead], layer.bias[dead] = weight, bias
            for reader in layer.readers:
                reader[dead] = 0
        count += len(old)
    return count
