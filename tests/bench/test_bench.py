import json

import pytest
from gpu_examples import network_for, some_states

import hexzero
from hexzero.bench import feeding, report, stages, yardstick
from hexzero.devices.device import CPU
from hexzero.graphs.batch import GraphBatch
from hexzero.recipes.composing import compose
from hexzero.selfplay.worker import POOLS

QUICK = ["--seconds", 0.01, "--loop-seconds", 0]


@pytest.fixture(autouse=True)
def small_products(monkeypatch):
    monkeypatch.setitem(yardstick.SIDES, "cpu", (64,))


def test_bench_measures_the_recipe_that_it_is_given(cli, tiny):
    figures = json.loads(cli("bench", *tiny[:2], "--json", *tiny[2:], *QUICK)[1])
    assert list(figures["search_us_per_leaf"]) == ["hex"] and figures["two_core_speedup"] is None
    assert (
        figures["fast_over_pyg"]["hex"]["train_step"] > 0 < figures["selfplay_over_network"]["hex"]
    )
    # Two convolutions of 16 channels on about 16 cells, and a fifth as much in the other layers.
    convolutions = 2 * 2 * 7 * 16 * 16 * 16
    fastest = max(figures["matmul_gflops"].values()) * 1e9
    for part, rate, passes in (("network", "evaluations", 1), ("learner", "samples", 3)):
        each = figures[f"{part}_over_matmul"] * fastest / figures[f"{part}_{rate}_per_s"]["hex"]
        assert 1 < each / passes / convolutions < 1.3
    assert {"numpy float32", "torch float32", "torch bfloat16"} <= figures["matmul_gflops"].keys()


def test_the_stand_in_gpu_is_fed_by_a_real_workers_pools(tiny):
    fed = feeding.feed_stand_in(compose([*tiny, "selfplay.games=24"]), 0.05)
    assert fed["batch"] == 24 / POOLS["cuda"]
    assert 0 < fed["busy_share"] <= 1 and 0 < fed["full_share"] <= 1


def test_a_pyg_recipe_is_printed_without_the_rows_that_do_not_apply(cli, tiny):
    status, out = cli("bench", "--game", "quadhex", "model=gine", *tiny, "game.size=6", *QUICK)
    assert status == 0 and "In quadhex the network reaches" in out and "PyG" not in out


def test_bad_recipes_are_refused(cli):
    assert "not a known key" in cli("bench", "model.chanels=8")[0]
    assert "unknown device" in cli("bench", "--device", "tpu", "game=hex")[0]
    assert cli("bench", "game=hex", "--jsno")[0] == 2


def test_operations_are_counted_as_by_hand():
    network = network_for(channels=32, blocks=3, pool_every=0)
    batch = GraphBatch.from_states(some_states(), "tactical")
    by_node = batch.x.shape[1] * 32 + 6 * 7 * 32 * 32 + 32
    by_graph = 64 * 64 + 64
    expected = 2 * (by_node + by_graph * batch.graphs / len(batch.x))
    assert yardstick.operations_per_node(network, batch) == pytest.approx(expected)


def test_a_midgame_is_found_where_games_are_short():
    state = stages.midgame(hexzero.new_game("hexo", max_moves=6), 49, 0)
    assert not state.is_terminal and 1 < len(state.stones()) < 49


def test_fused_layers_are_timed_with_triton_and_without(tiny, monkeypatch):
    def step_seconds(*_):
        return 1.0 if report.fast_paths.allowed("triton") else 4.0

    monkeypatch.setattr(report, "has_bf16", lambda _: True)
    monkeypatch.setattr(stages, "learner_seconds_per_sample", step_seconds)
    batch = GraphBatch.from_states(some_states(), "tactical")
    ratios = report._fused_over_plain(compose(tiny), network_for(), batch, None, CPU, 0)
    assert ratios["train_step"] == 4 and ratios["forward"] > 0
