"""Turns a network of `relu` blocks into a `normalised` one that starts near it."""

import torch
from torch import Tensor, nn

from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network

FIT_STEPS, FIT_RATE = 100, 0.03


def _fit_norm(norm: nn.Module, trunk: Tensor, wanted: Tensor) -> None:
    """So that relu(norm(trunk)) is near what the next layer used to read."""
    gain, bias = norm.parameters()
    gain.fill_(trunk.std(1, correction=0).mean())
    bias.fill_(trunk.mean())
    optimizer = torch.optim.Adam([gain, bias], FIT_RATE)
    for _ in range(FIT_STEPS):
        with torch.enable_grad():
            nn.functional.mse_loss(norm(trunk).relu(), wanted).backward()
        optimizer.step()
        optimizer.zero_grad()


@torch.no_grad()
def normalise(source: Network) -> Network:
    """It has the source's weights, and fitted norms.

    No norm can stand for the ReLU after each skip, so its outputs differ until it has trained.
    """
    model = source.spec.model.model_copy(update={"block": "normalised"})
    target = Network(source.spec.model_copy(update={"model": model}))
    target.load_state_dict(target.state_dict() | source.state_dict())
    batch = GraphBatch.from_states(random_positions(source.spec, 60), source.spec.encoder)
    batch = source.with_features(batch)
    trunk = source.stem(batch.features())
    wanted = trunk.relu()
    with fast_paths.without(["cpu_kernels"]):  # the probe has yet to check them
        for old, new in zip(source.blocks, target.blocks, strict=True):
            _fit_norm(new.get_submodule("norm"), trunk, wanted)
            trunk, wanted = new(trunk, batch), old(wanted, batch)
    _fit_norm(target.before_heads.get_submodule("0"), trunk, wanted)
    return target
