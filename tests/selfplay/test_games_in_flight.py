import itertools

import numpy as np
import pytest

from hexzero.devices import fast_paths
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose
from hexzero.selfplay import worker as worker_module
from hexzero.selfplay.slots import WeightLog
from hexzero.selfplay.worker import Order, Recipe, Worker, games_in_flight


def recipe_for(*overrides):
    config = compose(list(overrides))
    spec = NetworkSpec.of(config)
    return Recipe(spec, config.search, config.selfplay, "cpu", 1, 0)


@pytest.fixture
def batch_clock(monkeypatch):
    """A second passes each time the worker looks, which is once a batch."""
    clock = type("Clock", (), {"monotonic": staticmethod(itertools.count().__next__)})
    monkeypatch.setattr(worker_module, "time", clock)


def test_larger_graphs_get_fewer_games_on_a_gpu():
    counts = {g: games_in_flight(recipe_for(f"game={g}").spec, "cuda") for g in ("hex", "hexo")}
    assert counts["hex"] == 1536 and 384 <= counts["hexo"] < 1536


def test_many_games_end_in_a_stream_and_not_a_wave(tiny, batch_clock, monkeypatch):
    recipe = recipe_for(*tiny, "game.size=5", "selfplay.games=512", "selfplay.batch_nodes=100000")

    def finished():
        worker = Worker(recipe, 0)
        harvests = [worker.play(Order(0, None, [{}], 8)) for _ in range(16)]
        assert worker.open_slots == 512
        numbers = np.concatenate([harvest.games["numbers"] for harvest in harvests])
        assert len(set(numbers)) == len(numbers) and numbers.max() >= 512
        return np.cumsum([len(harvest.games["numbers"]) for harvest in harvests])

    def orders_for_the_first_games(totals):
        return np.searchsorted(totals, 400) - np.searchsorted(totals, 20)

    staggered = orders_for_the_first_games(finished())
    monkeypatch.setattr(worker_module.Stagger, "AT_ONCE", 512)
    assert staggered >= orders_for_the_first_games(finished()) + 2


def test_a_game_is_stamped_with_the_weights_that_it_was_played_with(tiny, batch_clock):
    worker = Worker(recipe_for(*tiny, "game.size=7", "selfplay.games=4"), 0)
    began, checked = dict.fromkeys(range(4), 0), 0
    for step in range(0, 1000, 10):
        harvest = worker.play(Order(step, None, [{}], 4))
        for number, stamp in zip(harvest.games["numbers"], harvest.steps, strict=True):
            assert stamp == pytest.approx((began[number] + step) / 2, abs=5) and stamp < step
            began[number + 4], checked = step, checked + 1
    assert checked >= 8


def test_time_spent_waiting_for_the_stagger_does_not_age_a_game():
    log, none = WeightLog(3), np.array([], dtype=np.int64)
    assert log.stamp(0, 5, 1, np.array([0])).tolist() == [0]
    log.stamp(100, 5, 2, none)
    assert log.stamp(200, 5, 3, np.array([1, 2, 3, 6])).tolist() == [150, 200, 200, 200]


def test_a_recipe_carries_the_switch_offs_to_its_worker(tiny):
    with fast_paths.without(["triton"]):
        recipe = recipe_for(*tiny)
    with fast_paths.without([]):
        assert fast_paths.allowed("triton")
        Worker(recipe, 0)
        assert not fast_paths.allowed("triton")
