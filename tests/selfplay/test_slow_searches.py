"""A GPU's worker searches in the background, and a slow search misses a batch."""

import numpy as np
import pytest

import hexzero
from hexzero import _core
from hexzero.inference.driving import drive
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose
from hexzero.selfplay import worker as worker_module
from hexzero.selfplay.worker import Order, Recipe, Worker

HEXO = ["game=hexo", "game.max_moves=40", "search.root_solver_nodes=1000", "search.simulations=2"]


class FromFeatures:
    """A lane whose answer for a position does not depend on the rest of its batch."""

    def __init__(self, spec, sizes):
        self._buffers, self._sizes = spec.buffers(), sizes

    def start(self, pool, graphs, nodes):
        self._buffers.reserve(graphs, nodes)
        pool.write(*self._buffers.arrays)
        self._size = graphs, nodes
        self._sizes.append(graphs)

    def wait(self):
        (graphs, nodes), (x, _, _, node_ptr) = self._size, self._buffers.arrays
        logits = x[:nodes].sum(1, dtype=np.float32) / 256
        return logits, (logits[node_ptr[:graphs]] % 1) - 0.5


def gpu_worker(overrides, threads=1):
    config, sizes = compose([*overrides, "selfplay.games=24"]), []
    spec = NetworkSpec.of(config)
    recipe = Recipe(spec, config.search, config.selfplay, "cpu", threads, 0)
    return Worker(recipe, 0, lambda: FromFeatures(spec, sizes)), sizes


def by_number(games):
    moves, values = (np.split(games[k], np.cumsum(games["lengths"])) for k in ("moves", "values"))
    return {n: (moves[i].tolist(), values[i].tolist()) for i, n in enumerate(games["numbers"])}


@pytest.mark.parametrize("threads", [1, 3])
def test_slow_searches_miss_batches_and_the_games_are_the_same(threads, monkeypatch):
    monkeypatch.setattr(worker_module, "SLOW_SECONDS", 0)  # whatever this machine's speed
    expected = by_number(gpu_worker(HEXO)[0].play_round(Order(0, None, [{}], 0), bool).games)
    (worker, sizes), games = gpu_worker(HEXO, threads), {}
    while not (expected.keys() <= games.keys() and min(sizes) < 8) and len(sizes) < 20_000:
        games |= by_number(worker.play(Order(0, None, [{}], 0.02)).games)
    assert min(sizes) < 8 and len(expected) == 24
    assert {number: games[number] for number in expected} == expected


def test_searches_that_are_not_slow_are_waited_for(monkeypatch):
    monkeypatch.setattr(worker_module, "SLOW_SECONDS", 1e6)
    worker, sizes = gpu_worker(HEXO)
    while len(sizes) < 100:
        worker.play(Order(0, None, [{}], 0.02))
    assert set(sizes) == {8}


def test_a_deterministic_round_has_the_same_batches_on_any_threads(monkeypatch):
    monkeypatch.setattr(worker_module, "SLOW_SECONDS", 0)
    (one, expected), (three, sizes) = gpu_worker(HEXO, 1), gpu_worker(HEXO, 3)
    for worker in (one, three):
        worker.play_round(Order(0, None, [{}], 0), bool)
    assert sizes == expected and len(sizes) > 50


def test_a_batch_is_launched_while_one_pool_searches_and_the_device_has_another():
    events = []

    class Logged:
        def __init__(self, name):
            self.name = name

        def collect(self, _):
            return 1, 1

        def start(self, *_):
            events.append(f"launch {self.name}")

        def wait(self):
            return ()

        def submit(self):
            events.append(f"search {self.name}")

    drive([(Logged(name),) * 2 for name in "abc"], 1, lambda: len(events) > 8)
    assert ", ".join(events[:8]) == (
        "launch a, launch b, search a, launch c, search b, launch a, search c, launch b"
    )


def test_a_pool_takes_one_crew():
    start, options = hexzero.new_game("hex"), _core.SelfPlayOptions(games=2)
    pool = _core.SelfPlayPool([start], "plain", _core.SearchOptions(), options, 0)
    pool.use_crew(_core.Crew(1), 0)
    with pytest.raises(ValueError, match="one crew"):
        pool.use_crew(_core.Crew(1), 0)
