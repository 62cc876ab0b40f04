"""What a normalised block adds to all channels alike cannot pile up in a long run."""

import pytest
import reference as ref
import torch

from hexzero import _core
from hexzero.config.base import parse
from hexzero.config.learner import LearnerConfig
from hexzero.graphs.batch import GraphBatch
from hexzero.learning.learner import Learner
from hexzero.nn.blocks.normalised import NormalisedBlock
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec


class Subclass(NormalisedBlock):
    pass


def drifted(game="hex", encoder="tactical", block="normalised"):
    model = {"blocks": 2, "channels": 16, "block": block}
    torch.manual_seed(0)
    spec = parse(NetworkSpec, {"game": {"name": game}, "encoder": encoder, "model": model})
    network = Network(spec)
    with torch.no_grad():
        for each in network.blocks:
            each.second.matrix.add_(torch.rand(*each.second.matrix.shape[:2], 1))
    return network, GraphBatch.from_states(random_positions(spec, 4), encoder)


def after_a_step(network, **settings):
    start = network.spec.game.start()
    replay, moves = _core.Replay(start, "tactical"), ref.random_game(start, 0)
    replay.add(_core.taught_game(start, moves, ref.played(start, moves).winner))
    config = parse(LearnerConfig, {"batch_size": 4} | settings)
    learner = Learner(network, config, torch.device("cpu"), 0)
    learner.train(replay, 0)
    return learner.average


@torch.no_grad()
def mean_over_spread(network, batch):
    x = network.stem(batch.features())
    for block in network.blocks:
        x = block(x, batch)
    return x.mean(1).abs().mean() / x.std(1).mean()


@pytest.mark.parametrize(("game", "encoder"), [("hex", "tactical"), ("hexo", "long_axes")])
def test_centring_removes_the_drift_and_changes_no_output(game, encoder):
    network, batch = drifted(game, encoder)
    before = network(batch)
    assert mean_over_spread(network, batch) > 10
    network.centre()
    assert mean_over_spread(network, batch) < 1
    torch.testing.assert_close(network(batch), before, atol=1e-3, rtol=0)


@pytest.mark.parametrize("optimizer", [None, {"_target_": "torch.optim.SGD"}])
def test_the_weights_that_play_are_centred_after_a_step(optimizer):
    network, batch = drifted()
    assert mean_over_spread(after_a_step(network, optimizer=optimizer), batch) < 1


def test_frozen_weights_stay_as_they_are():
    network, _ = drifted()
    frozen = network.blocks[0].requires_grad_(False).second.matrix
    before = frozen.clone()
    after_a_step(network)
    assert torch.equal(frozen, before)


def test_a_users_subclass_is_left_alone():
    network, batch = drifted(block={"_target_": f"{__name__}.Subclass"})
    assert mean_over_spread(after_a_step(network), batch) > 10
