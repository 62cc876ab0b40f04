"""Turing's float16, rehearsed on the CPU: its range is narrow at both ends."""

import copy

import numpy as np
import pytest
import torch
from gpu_examples import direct_outputs, lane_for, network_for, some_states, start_lane

from hexzero.base.errors import RunError
from hexzero.bench.stages import quick_replay
from hexzero.config.learner import LearnerConfig
from hexzero.devices import device, fast_paths
from hexzero.devices.device import CPU
from hexzero.learning.learner import Learner
from hexzero.learning.loss_scale import LossScale
from hexzero.probe import checks
from hexzero.probe.comparison import stand_in_for
from hexzero.recipes.composing import compose

SMALL = {"channels": 16, "blocks": 1, "pool_every": 1}


@pytest.fixture
def turing(monkeypatch):
    monkeypatch.setattr(device, "has_fp16", lambda _: True)
    with fast_paths.without(["cpu_kernels"]):
        yield


@pytest.fixture(scope="module")
def replay():
    return quick_replay(compose(["game.size=5"]))


@pytest.mark.parametrize(
    ("capability", "off", "expected"),
    [
        ((6, 1), [], torch.float32),
        ((7, 5), [], torch.float16),
        ((7, 5), ["fp16"], torch.float32),
        ((8, 6), [], torch.bfloat16),
        ((8, 6), ["bf16"], torch.float32),
    ],
)
def test_each_card_gets_the_type_of_its_tensor_cores(monkeypatch, capability, off, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    with fast_paths.without(off):
        assert device.precision(torch.device("cuda")) == expected


def test_a_turing_card_passes_the_probe(turing):
    spec = stand_in_for(network_for(channels=16).spec)
    found = list(checks.run_checks(spec, CPU, ["bf16", "fp16", "triton"]))[1:]
    assert [(c.ok, c.skipped) for c in found] == [(True, True), (True, False), (True, True)]


def gradient_error(network, replay):
    """Of the worst parameter in a learner's step, against float32."""

    def gradients():
        config = LearnerConfig(batch_size=8, activation_weight=0)
        learner = Learner(copy.deepcopy(network), config, CPU, 0)
        learner.train(replay, 0)
        return [parameter.grad for parameter in learner.network.parameters()]

    with fast_paths.without(["fp16"]):
        expected = gradients()
    return max((a - b).norm() / b.norm() for a, b in zip(gradients(), expected, strict=True))


def test_small_gradients_survive_by_the_scale(turing, replay, monkeypatch):
    network = network_for(**SMALL)
    with torch.no_grad():  # the trunk's gradients are then as small as those of a batch of 8,000
        for parameter in network.policy.weight, network.value[2].weight:
            parameter /= 1000
    assert 0 < gradient_error(network, replay) < 0.05
    monkeypatch.setattr(LossScale, "MOST", 1.0)
    assert gradient_error(network, replay) > 0.1


def test_gradients_that_overflow_cost_no_step(turing, replay, monkeypatch, caplog):
    monkeypatch.setattr(LossScale, "MOST", 2.0**24)
    assert 0 < gradient_error(network_for(**SMALL), replay) < 0.05 and not caplog.messages


def test_the_scale_comes_back_up():
    scale, tried = LossScale(), []

    def backward(value):
        tried.append(value)
        return {"loss/total": 1.0, "norm": 1.0 if len(tried) > 2 else float("inf")}

    for _ in range(4 * LossScale.STEPS_TO_DOUBLE):
        scale.fit(backward)
    assert tried[:4] == [65536, 32768, 16384, 16384] and tried[-1] == max(tried)


def swollen():
    """Its activations pass 65,504, and its outputs are ordinary."""
    network = network_for(**SMALL)
    with torch.no_grad():
        network.blocks[0].first.weight *= 1e3
        network.blocks[0].second.weight *= 1e4
        for parameter in network.policy.weight, network.value[0].weight:
            parameter /= 1e6
    return network


def test_the_learner_leaves_float16_for_a_network_that_overflows(turing, replay, caplog):
    assert gradient_error(swollen(), replay) == 0 and not fast_paths.allowed("fp16")
    assert caplog.messages == ["going on without fp16, which failed: this network overflows it"]


def test_a_broken_network_is_not_blamed_on_float16(turing, replay):
    network = network_for(**SMALL)
    network.stem.bias.data[0] = torch.nan
    with pytest.raises(RunError, match="not finite"):
        Learner(network, LearnerConfig(batch_size=2), CPU, 0).train(replay, 0)
    assert fast_paths.allowed("fp16")


def infinite_score():
    """Only its value head overflows, to a score whose tanh looks like any other."""
    network = network_for(**SMALL)
    with torch.no_grad():
        network.value[0].bias[0], network.value[2].weight[0, 0] = 1e5, 1e-6
    return network


@pytest.mark.parametrize("make", [swollen, infinite_score])
def test_search_takes_a_batch_that_overflowed_again_in_float32(turing, caplog, make):
    network, states = make(), some_states()
    lanes = [lane_for(network) for _ in range(2)]
    for lane in lanes:  # the second is already on the device when the first one fails
        start_lane(lane, states)
    for lane in lanes:
        with torch.no_grad():
            outputs = np.concatenate(lane.wait())
        np.testing.assert_allclose(outputs, direct_outputs(network, states), atol=1e-4)
    assert len(caplog.messages) == 1 and not fast_paths.allowed("fp16")
