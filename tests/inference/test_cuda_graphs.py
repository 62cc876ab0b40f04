"""The lifetimes of CUDA graphs, against a stand-in that raises where CUDA would corrupt memory."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import own_parts
import pytest
import torch
from cuda_stand_in import Cuda, Misuse
from gpu_examples import (
    direct_outputs,
    lane_for,
    lane_outputs,
    network_for,
    some_states,
    start_lane,
)

import hexzero
from hexzero.devices import fast_paths
from hexzero.inference import cuda_graphs
from hexzero.inference.padding import padded_shape
from hexzero.kernels import ops, torch_ops
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.network import Network
from hexzero.players.network import NetworkPlayer

SMALL = {"channels": 4, "blocks": 1, "pool_every": 1}


@pytest.fixture
def cuda(monkeypatch):
    stand_in = Cuda()
    stand_in.install(monkeypatch)
    with fast_paths.without(["cpu_kernels"]):
        yield stand_in
    assert not stand_in.faults and stand_in.current is stand_in.default


def assert_serves(lane, states):
    expected = direct_outputs(lane.export.network, states)
    np.testing.assert_allclose(lane_outputs(lane, states), expected, atol=1e-5)


def captured(work):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, work()


def test_the_stand_in_catches_each_fault(cuda):
    x = torch.ones(2)
    graph, doubled = captured(lambda: 2 * x)
    x += 1
    graph.replay()
    assert doubled.tolist() == [4, 4]
    x = None
    with pytest.raises(Misuse, match="memory that was freed"):
        graph.replay()
    captured(lambda: torch.ones(1))
    with pytest.raises(Misuse, match="workspace"):
        graph.replay()
    graph.cycle, graph = graph, None
    captured(lambda: torch.ones(1))
    assert cuda.faults.pop() == "a graph was destroyed during a capture"


def test_graphs_stay_few_over_a_thousand_weight_updates_and_player_loads(cuda):
    states = some_states()
    networks = [network_for(seed=seed, channels=4, blocks=1) for seed in range(3)]
    batches = [states[:count] for count in (1, 2, 3, 5)]
    expected = [[direct_outputs(network, batch) for batch in batches] for network in networks]
    worker = lane_for(networks[0])
    for turn in range(1000):
        network, outputs = networks[turn % 3], expected[turn % 3]
        worker.export.refresh(weights_of(network))
        assert np.allclose(lane_outputs(worker, batches[turn % 4]), outputs[turn % 4], atol=1e-5)
        player = NetworkPlayer(network, 0, device="cpu")
        player.cycle = player  # so that it dies at a moment of the collector's choosing
        assert player.analyze(states[:1])[0].value == pytest.approx(outputs[0][-1], abs=1e-5)
    assert cuda.replays >= 2000 and cuda.captures == len(cuda.alive) <= len(batches)


def test_the_count_is_bounded_whatever_is_loaded(cuda, monkeypatch):
    monkeypatch.setattr(cuda_graphs, "MAX_GRAPHS", 5)
    first, states = lane_for(network_for(**SMALL)), some_states()
    for channels in range(1, 9):
        assert_serves(lane_for(network_for(channels=channels, blocks=1)), states)
        assert_serves(first, states * (channels % 2 * 9 + 1))
    assert cuda.captures == len(cuda.alive) == 5


def test_two_networks_in_flight_keep_their_own_weights_and_outputs(cuda):
    lanes, states = [lane_for(network_for(seed=s, **SMALL)) for s in (1, 2)], some_states()
    for lane, batch in zip(lanes, (states, states[:1]), strict=True):
        start_lane(lane, batch)
    kept = [lane.forward()[1] for lane in lanes]
    for lane, values, batch in zip(lanes, kept, (states, states[:1]), strict=True):
        expected = direct_outputs(lane.export.network, batch)
        np.testing.assert_allclose(np.concatenate(lane.wait()), expected, atol=1e-5)
        np.testing.assert_allclose(values[: len(batch)], expected[-len(batch) :], atol=1e-5)


def test_threads_take_turns(cuda):
    lanes, states = [lane_for(network_for(seed=s, **SMALL)) for s in range(4)], some_states()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda lane: [assert_serves(lane, states) for _ in range(20)], lanes))
    assert cuda.captures == 1


def test_other_codes_graphs_do_no_harm(cuda):
    lane, states = lane_for(network_for(**SMALL)), some_states()
    theirs = captured(lambda: torch.ones(1))[0]
    theirs.cycle, theirs = theirs, None
    with torch.inference_mode():
        assert_serves(lane_for(lane.export.network), states)
    gc.collect()
    assert_serves(lane, states)
    assert cuda.replays == 2 and gc.isenabled()


def test_a_failed_capture_is_reported_once_and_search_goes_on_without_a_leak(
    cuda, caplog, monkeypatch
):
    monkeypatch.setattr(ops, "pool", lambda x, batch: torch_ops.pool(x, batch) + 0 * x.sum().item())
    lane = lane_for(network_for(**SMALL))
    with fast_paths.without([]):  # as in one player's search, after which the path comes back
        assert_serves(lane, some_states())
    assert_serves(lane, some_states() * 4)
    assert not cuda.leaked
    assert len(caplog.messages) == 1 and "without cuda_graphs" in caplog.text and not cuda.replays


OWN = pytest.mark.parametrize(
    "model", [own_parts.BLOCK, own_parts.NETWORK], ids=["block", "network"]
)


@OWN
def test_a_users_parts_are_captured_and_take_new_weights(cuda, model, caplog):
    lane, states = lane_for(network_for(**model)), some_states()
    assert_serves(lane, states)
    lane.export.refresh(weights_of(network_for(seed=1, **model)))
    assert_serves(lane, states[::-1])
    assert (cuda.captures, cuda.replays) == (1, 2) and not caplog.messages


def test_a_graph_serves_only_batches_of_its_width(cuda):
    lane = lane_for(network_for(block={"_target_": "own_parts.Wide"}, channels=4, blocks=1))
    for sizes in ([7, 7, 7], [12]):  # both are padded to 64 graphs and 192 nodes
        assert_serves(lane, [hexzero.new_game(size=size) for size in sizes])
    assert cuda.captures == 2


@pytest.mark.parametrize("wait", own_parts.WAITS)
def test_the_stand_in_refuses_a_block_that_waits_and_search_goes_on(
    cuda, wait, monkeypatch, caplog
):
    monkeypatch.setattr(Network, "capturable", True)  # as if its trial had missed that
    block = {"_target_": "own_parts.Signed", "waits": wait}
    assert_serves(lane_for(network_for(block=block, channels=4, blocks=1)), some_states())
    [message] = caplog.messages
    assert cuda.capture_failed and not cuda.replays and "could not be captured" in message


def test_a_block_that_is_found_to_wait_costs_other_networks_nothing(cuda, caplog):
    block = {"_target_": "own_parts.Signed", "waits": "item"}
    for _ in range(2):
        assert_serves(lane_for(network_for(block=block, channels=4, blocks=1)), some_states())
    assert_serves(lane_for(network_for(**SMALL)), some_states())
    assert cuda.captures == 1 and not cuda.capture_failed and len(caplog.messages) == 1


def test_a_pyg_network_is_neither_captured_nor_padded(cuda):
    lane, sizes = lane_for(network_for(conv="RGCNConv", **SMALL)), []
    lane.export.network.register_forward_pre_hook(lambda _, given: sizes.append(given[0].graphs))
    assert_serves(lane, some_states())
    assert not cuda.captures and set(sizes) == {len(some_states())}


@pytest.mark.parametrize("game", ["hex", "hexo"])
def test_one_games_batches_need_far_fewer_shapes_than_the_bound(game):
    nodes = len(hexzero.new_game(game).encode("tactical")["x"])
    shapes = {padded_shape(n, n * nodes * grown) for n in range(1, 513) for grown in (1, 2)}
    assert len(shapes) < cuda_graphs.MAX_GRAPHS / 2
