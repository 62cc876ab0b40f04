"""What search is told of a position is what the learner would say of it."""

import numpy as np
import pytest
import reference as ref
import torch
from gpu_examples import direct_outputs, lane_for, lane_outputs, network_for, some_states

from hexzero import InputError, _core
from hexzero.devices.device import CPU
from hexzero.inference import lanes
from hexzero.inference.driving import drive
from hexzero.inference.export import Export
from hexzero.inference.lanes import NativeLane, TorchLane
from hexzero.inference.padding import bucket
from hexzero.nn.checkpoint import weights_of

# The core's 8 bits, and float32 in torch, which is all that there is for so few channels.
ROUTES = pytest.mark.parametrize(
    ("channels", "kind", "tolerance"), [(32, NativeLane, 0.02), (12, TorchLane, 1e-4)]
)


@ROUTES
def test_search_sees_the_learners_outputs(channels, kind, tolerance, monkeypatch):
    """Through a GPU's padded buckets too, as batches grow and shrink."""
    monkeypatch.setattr(lanes, "PADDED_ON", {"cpu"})
    network, states = network_for("hexo", channels=channels), some_states("hexo-full")
    lane = lane_for(network)
    assert type(lane) is kind
    for batch in (states[:2], states * 20, states[:1], states[:2]):
        expected = direct_outputs(network, batch)
        np.testing.assert_allclose(lane_outputs(lane, batch), expected, atol=tolerance)


@ROUTES
def test_an_export_is_frozen_until_it_is_refreshed(channels, kind, tolerance):
    network, states = network_for(channels=channels), some_states()
    network.register_forward_hook(lambda *_: pytest.fail("search ran a hook"))
    export = Export(network, CPU)
    both = kind(export), kind(export)
    before = lane_outputs(both[0], states)
    other = network_for(seed=1, channels=channels)
    network.load_state_dict(other.state_dict())
    np.testing.assert_array_equal(lane_outputs(both[0], states), before)
    export.refresh(weights_of(network))
    expected = direct_outputs(other, states)
    assert np.abs(expected - before).max() > 0.1
    for lane in both:
        np.testing.assert_allclose(lane_outputs(lane, states), expected, atol=tolerance)


def test_an_export_draws_none_of_the_callers_random_numbers():
    network, state = network_for(), torch.get_rng_state()
    Export(network, CPU)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_network_that_is_not_what_its_spec_says_is_refused():
    network = network_for()
    network.value.append(torch.nn.Threshold(9, 9))
    with pytest.raises(InputError, match="not those that its spec builds"):
        Export(network, CPU)


def test_buckets_are_few_and_waste_little():
    sizes = {n: bucket(n, 8) for n in range(64, 1 << 18, 37)}
    assert all(n <= size <= n * 1.125 for n, size in sizes.items())
    assert len(set(sizes.values())) <= 8 * 12 + 1


def test_two_pools_alternate_so_that_search_overlaps_the_network():
    events, export = [], Export(network_for(), CPU)

    class Logged(NativeLane):
        def start(self, *arguments):
            events.append(1)
            super().start(*arguments)

        def wait(self):
            events.append(-1)
            return super().wait()

    pools = [
        _core.SearchPool(ref.variant("hex"), "tactical", _core.SearchOptions(simulations=4))
        for _ in "ab"
    ]
    for pool in pools:
        pool.start([ref.variant("hex")], [0])
    assert drive([(pool, Logged(export)) for pool in pools], 1000) == 10
    assert min(np.cumsum(events)[:-1]) == 1  # the device is never left with nothing
    pools[0].start([ref.variant("hex")] * 3, range(3))
    assert drive([(pools[0], Logged(export))], 1000, stop=lambda: True) == 3
