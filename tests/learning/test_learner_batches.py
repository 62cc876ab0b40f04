"""The learner's batches on a GPU: padded to few shapes, and no different for it."""

import copy

import numpy as np
import pytest
import reference as ref
import torch
from allocator_stand_in import Allocator
from gpu_examples import network_for

import hexzero
from hexzero import _core
from hexzero.config.base import parse
from hexzero.config.learner import LearnerConfig
from hexzero.devices import fast_paths
from hexzero.devices.device import CPU
from hexzero.extend import Loss
from hexzero.learning import learner as learning
from hexzero.learning.learner import Learner
from hexzero.learning.samples import Samples

HEADS = {
    "ownership": {"_target_": "hexzero.extend.NodeHead"},
    "reply": {"_target_": "hexzero.extend.NodeHead"},
    "outcome": {"_target_": "hexzero.extend.GraphHead"},
}
LOSSES = {
    name: {
        "_target_": f"hexzero.extend.{'Choice' if name == 'reply' else 'Sign'}Loss",
        "head": name,
    }
    for name in HEADS
}


def add_games(replay, sizes):
    for seed, size in enumerate(sizes):
        start = hexzero.new_game("hex", size=size)
        moves = ref.random_game(start, seed)
        replay.add(_core.taught_game(start, moves, ref.played(start, moves).winner))
    return replay


def replay_of(sizes):
    return add_games(_core.Replay(hexzero.new_game("hex"), "tactical"), sizes)


def learner_for(network, pads=True, **settings):
    learner = Learner(copy.deepcopy(network), parse(LearnerConfig, settings), CPU, 0)
    learner.pads = learner.draws_ahead = pads
    return learner


@pytest.fixture(autouse=True)
def plain_torch():
    with fast_paths.without(["cpu_kernels"]):
        yield


@pytest.fixture
def shapes(monkeypatch):
    """Of every tensor in each batch that goes to the device."""
    seen, move = [], Samples.to

    def noting(samples, device):
        targets = samples.targets
        tensors = *samples.batch.tensors(), targets.policy, targets.value
        seen.append(tuple(len(tensor) for tensor in (*tensors, *targets.auxiliary.values())))
        return move(samples, device)

    monkeypatch.setattr(Samples, "to", noting)
    return seen


def test_padding_changes_no_loss_and_no_gradient(shapes, monkeypatch):
    monkeypatch.setattr(learning, "ASSESSED_POSITIONS", 20)
    network = network_for(channels=8, blocks=1, pool_every=1, heads=HEADS)
    replay = replay_of([3, 5, 7, 9])
    plain, padded = (learner_for(network, p, batch_size=12, losses=LOSSES) for p in (False, True))
    for step in range(4):  # later batches are written over earlier ones
        assert padded.train(replay, step) == pytest.approx(plain.train(replay, step), rel=1e-4)
        assert shapes[-2][0] > shapes[-1][0]
        for ours, theirs in zip(*(x.network.parameters() for x in (padded, plain)), strict=True):
            torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-5, rtol=1e-3)
    games = replay.to_games()
    assert padded.assess(games) == pytest.approx(plain.assess(games), rel=1e-4)


def test_steps_and_assessments_have_few_shapes(shapes):
    learner = learner_for(network_for(channels=1, blocks=1), batch_size=64)
    replay = replay_of([4, 5, 6])
    for step in range(20):
        learner.train(replay, step)
        learner.assess(replay_of([4] * (1 + step % 10)).to_games())
    assert len(set(shapes)) <= 3


def test_a_users_loss_sees_no_padding(monkeypatch):
    seen = []

    class Counting(Loss):
        def __call__(self, outputs, batch, targets):
            seen.append(batch.graphs)
            return outputs["value"].sum() * 0

    monkeypatch.setattr("__main__.Counting", Counting, raising=False)
    network, replay = network_for(channels=4, blocks=1), replay_of([4])
    losses = {"mine": {"_target_": "__main__.Counting"}}
    learner_for(network, batch_size=5, losses=losses).train(replay, 0)
    assert seen == [5]


@pytest.mark.parametrize("pads", [True, False])
def test_reserved_memory_levels_off_as_graphs_grow(monkeypatch, pads):
    allocator = Allocator(scale=256)
    monkeypatch.setattr(torch.cuda, "empty_cache", allocator.empty_cache)
    learner = learner_for(network_for(channels=16, blocks=1), pads, batch_size=32)
    reserved = []
    for step, size in enumerate([*range(9, 18), 17, 17, 17]):
        replay = replay_of([size, size - 1])
        with allocator:
            learner.train(replay, step)
        reserved.append(allocator.reserved)
    assert allocator.peak > 1e9 and np.max(reserved) < 1.5 * allocator.peak
