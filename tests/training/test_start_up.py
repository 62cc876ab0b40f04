import copy

import forked
import torch

from hexzero.learning.optimizer import Optimizer
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose


def test_a_short_run_imports_nothing_slow_that_it_does_not_need(tiny, run_dir, tmp_path):
    start = *tiny, f"init_from={run_dir}", "max_steps=2", f"run_dir={tmp_path}"
    with forked.training(*start, prepare=forked.forbid_slow_imports) as process:
        assert forked.status_of(process) == 0


def test_adamw_spares_biases_and_slows_a_relu_networks_readers_of_pools(tiny):
    config = compose([*tiny, "model.block=relu", "learner.weight_decay=0.5"])
    network = Network(NetworkSpec.of(config))
    twin, ours = copy.deepcopy(network.value), Optimizer(network, config.learner)
    groups = [
        {"params": [twin[0].weight], "weight_decay": 0.5, "lr": 0.015},  # it reads pooled features
        {"params": [twin[2].weight], "weight_decay": 0.5},
        {"params": [twin[0].bias, twin[2].bias], "weight_decay": 0},
    ]
    theirs = torch.optim.AdamW(groups, 0.1, betas=(0.9, 0.99))
    for _ in range(4):
        for own, other in zip(network.value.parameters(), twin.parameters(), strict=True):
            own.grad = other.grad = torch.randn_like(own)
        ours.step(0.1)
        theirs.step()
    torch.testing.assert_close(network.value.state_dict(), twin.state_dict())
