"""`learner.weight_decay` with a user's optimiser."""

import copy

import pytest
import torch

from hexzero.config.base import parse
from hexzero.config.learner import LearnerConfig
from hexzero.learning.optimizer import Optimizer
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec


def optimizer_for(network, name, decay=None, **arguments):
    settings = {"optimizer": {"_target_": f"torch.optim.{name}", **arguments}}
    settings |= {} if decay is None else {"weight_decay": decay}
    return Optimizer(network, parse(LearnerConfig, settings))


@pytest.fixture
def network():
    model = {"blocks": 1, "channels": 4}
    return Network(parse(NetworkSpec, {"game": {}, "encoder": "plain", "model": model}))


@pytest.mark.parametrize(
    ("name", "settings", "of_weights", "of_biases"),
    [
        ("Adam", {"decay": 0.5}, 0.5, 0),
        ("AdamW", {"decay": 0.5}, 0.5, 0),
        ("AdamW", {"decay": 0}, 0, 0),
        ("AdamW", {"weight_decay": 0.2}, 0.2, 0.2),
    ],
)
def test_it_is_torchs_decoupled_decay(network, name, settings, of_weights, of_biases):
    twin, ours = copy.deepcopy(network), optimizer_for(network, name, **settings)
    groups = [
        {"params": [p for p in twin.parameters() if p.ndim > 1], "weight_decay": of_weights},
        {"params": [p for p in twin.parameters() if p.ndim <= 1], "weight_decay": of_biases},
    ]
    theirs = torch.optim.AdamW(groups, 0.1)
    for _ in range(3):
        for own, other in zip(network.parameters(), twin.parameters(), strict=True):
            own.grad = other.grad = torch.randn_like(own)
        ours.step(0.1)
        theirs.step()
    torch.testing.assert_close(network.state_dict(), twin.state_dict())


def test_an_optimiser_with_no_such_argument_gets_it_too(network):
    before = network.stem.weight.clone()
    network.stem.weight.grad = torch.zeros_like(before)
    optimizer_for(network, "Rprop", decay=0.5).step(0.1)
    torch.testing.assert_close(network.stem.weight, 0.95 * before)


def test_two_that_disagree_are_refused(network):
    with pytest.raises(ValueError, match=r"learner\.weight_decay=0\.5 and .*=0\.2 disagree"):
        optimizer_for(network, "AdamW", decay=0.5, weight_decay=0.2)
