"""Restarting dead units."""

import copy

import pytest
import reference as ref
import torch

from hexzero import _core
from hexzero.config.base import parse
from hexzero.config.learner import LearnerConfig
from hexzero.graphs.batch import GraphBatch
from hexzero.learning.learner import Learner
from hexzero.learning.revival import revive
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec


def with_dead_units(game="hex", encoder="tactical"):
    torch.manual_seed(0)
    model = {"blocks": 2, "channels": 16}
    spec = parse(NetworkSpec, {"game": {"name": game}, "encoder": encoder, "model": model})
    network = Network(spec)
    with torch.no_grad():
        network.blocks[1].summary.weight.normal_()
        for layer in hidden_layers(network):
            layer.bias.fill_(20)
            layer.bias[3:5] = -1000
    return network


def hidden_layers(network):
    return [*(block.first for block in network.blocks), network.value[0]]


@pytest.mark.parametrize(("game", "encoder"), [("hex", "tactical"), ("hexo", "axes")])
def test_dead_units_learn_again_and_the_outputs_stay(game, encoder):
    network = with_dead_units(game, encoder)
    with torch.no_grad():
        network.value[0].weight.mul_(1e-4)
    average = copy.deepcopy(network)
    batch = GraphBatch.from_states(list(ref.random_positions(ref.variant(game), 0))[2:20], encoder)
    before = network(batch)
    assert revive(network, average, batch, 0) == 6
    torch.testing.assert_close(network(batch), before)
    torch.testing.assert_close(average.state_dict(), network.state_dict())
    assert revive(network, average, batch, 1) == 0
    torch.cat(network(batch)).sum().backward()
    assert network.value[2].weight.grad[0, 3:5].all()
    for block in network.blocks:
        assert block.second.matrix.grad[0, 3:5].abs().sum(1).all()


@pytest.mark.parametrize(("period", "steps"), [(0, []), (3, [2, 5])])
def test_the_learner_revives_at_its_period(period, steps):
    start = ref.variant("hex")
    replay, moves = _core.Replay(start, "tactical"), ref.random_game(start, 0)
    replay.add(_core.taught_game(start, moves, ref.played(start, moves).winner))
    config = parse(LearnerConfig, {"batch_size": 8, "revive_steps": period})
    learner = Learner(with_dead_units(), config, torch.device("cpu"), 0)
    assert steps == [s for s in range(6) if "learner/revived_units" in learner.train(replay, s)]
    assert [layer.bias[3] > -900 for layer in hidden_layers(learner.average)] == [bool(period)] * 3
