"""The learning rate, the average of the weights, and the optimiser's saved state."""

import numpy as np
import pytest
import reference as ref
import torch

from hexzero import _core
from hexzero.config.base import parse
from hexzero.config.learner import LearnerConfig
from hexzero.extend import Schedule
from hexzero.graphs.batch import GraphBatch
from hexzero.learning.learner import Learner
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def replay():
    start = ref.variant("hex")
    window = _core.Replay(start, "tactical")
    for seed in range(8):
        moves = ref.random_game(start, seed)
        window.add(_core.taught_game(start, moves, ref.played(start, moves).winner))
    return window


def learner_for(seed=0, heads=None, **settings):
    model = {"blocks": 1, "channels": 16, "heads": heads or {}}
    torch.manual_seed(seed)
    network = Network(parse(NetworkSpec, {"game": {}, "encoder": "tactical", "model": model}))
    return Learner(network, parse(LearnerConfig, {"batch_size": 8} | settings), CPU, 0)


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def test_the_rate_warms_up_and_then_decays(replay):
    learner = learner_for(learning_rate=0.01, warmup_steps=3, decay_steps=100)
    rates = [learner.train(replay, step)["learner/learning_rate"] for step in (0, 3, 300, 800)]
    assert rates == pytest.approx([0.0025, 0.01 / 1.03**0.5, 0.005, 0.01 / 3])


def test_a_schedule_sets_the_size_of_the_step(replay, monkeypatch):
    class Listed(Schedule):
        def __init__(self, shares):
            self.shares = shares

        def __call__(self, step):
            return self.shares[step]

    monkeypatch.setattr("__main__.Listed", Listed, raising=False)
    schedule = {"_target_": "__main__.Listed", "shares": [0.25, 0, -1]}
    learner = learner_for(
        learning_rate=1,
        clip_norm=0.01,
        weight_decay=0,
        schedule=schedule,
        optimizer={"_target_": "torch.optim.SGD"},
    )
    for step, share in enumerate([0.25, 0]):
        before = weights_of(learner.network)
        learner.train(replay, step)
        moved = [
            (after - before[name]).ravel() for name, after in weights_of(learner.network).items()
        ]
        assert np.linalg.norm(np.concatenate(moved)) == pytest.approx(0.01 * share, rel=0.01)
    with pytest.raises(RuntimeError, match=r"learner\.schedule gave -1"):
        learner.train(replay, 2)


def test_swollen_activations_are_trained_down(replay):
    sizes = []
    for weight in (0, 0.003):
        learner = learner_for(activation_weight=weight, learning_rate=0.03, warmup_steps=0)
        network = learner.network
        with torch.no_grad():
            network.blocks[0].second.weight.abs_().mul_(100)
            for reader in (network.policy, network.value[0]):
                reader.requires_grad_(False).weight.zero_()  # so no other loss minds the size
        for step in range(20):
            learner.train(replay, step)
        batch = GraphBatch.from_states([ref.variant("hex")], "tactical")
        sizes.append(network.outputs(batch)["nodes"].mean().item())
    assert sizes[1] < sizes[0] / 2


@pytest.mark.parametrize(("step", "horizon"), [(0, 1), (30, 4), (1000, 8)])
def test_the_average_trails_the_weights(step, horizon, replay):
    learner = learner_for(average_steps=8, warmup_steps=0)
    before = weights_of(learner.average)
    learner.train(replay, step)
    for name, live in weights_of(learner.network).items():
        expected = before[name] + (live - before[name]) / horizon
        np.testing.assert_allclose(weights_of(learner.average)[name], expected, atol=1e-6)


@pytest.mark.parametrize("optimizer", [None, "Adam", "RMSprop", "Adafactor"])
def test_a_restored_learner_goes_on_exactly(optimizer, replay):
    settings = {"optimizer": optimizer and {"_target_": f"torch.optim.{optimizer}"}}
    first, second, forgetful = (learner_for(seed, **settings) for seed in range(3))
    for step in range(2):
        first.train(replay, step)
    saved = {name: array.copy() for name, array in first.arrays().items()}
    assert any(name.startswith("optimizer/blocks.0.first.weight/") for name in saved)
    second.restore(dict(reversed(saved.items())))
    forgetful.network.load_state_dict(first.network.state_dict())
    for learner in (first, second, forgetful):
        learner.train(replay, 2)
    assert_same(first.arrays(), second.arrays())
    assert not torch.equal(first.network.stem.weight, forgetful.network.stem.weight)


def test_drawing_ahead_changes_no_step(replay):
    plain, eager = learner_for(), learner_for()
    eager.draws_ahead = True
    for step in (0, 1, 2, 7, 8):
        assert plain.train(replay, step) == eager.train(replay, step)
    assert_same(plain.arrays(), eager.arrays())


def test_a_head_learns_its_target(replay):
    learner = learner_for(
        heads={"path": {"_target_": "hexzero.extend.NodeHead"}},
        losses={
            "path": {
                "_target_": "hexzero.extend.SignLoss",
                "head": "path",
                "target": "winning_path",
            }
        },
        warmup_steps=0,
        batch_size=32,
    )
    curve = [learner.train(replay, step)["loss/path"] for step in range(60)]
    assert np.mean(curve[-5:]) < np.mean(curve[:5]) - 0.03


def test_a_loss_that_needs_a_missing_target_is_refused():
    with pytest.raises(ValueError, match="needs the target 'score'"):
        learner_for(losses={"score": {"_target_": "hexzero.extend.SignLoss", "head": "score"}})
