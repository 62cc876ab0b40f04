"""What a search keeps between moves, and what ends it."""

import signal
import threading
import time

import numpy as np
import pytest
import reference as ref
from core.stand_ins import flat, hashed

import hexzero
from hexzero import _core
from hexzero.games.limits import MAX_SIMULATIONS, Limits

HEX = hexzero.new_game("hex", size=5)
HEXO = hexzero.new_game("hexo", win_length=5, placement_radius=1)


class Engine:
    def __init__(self, start, evaluate=hashed, threads=1, **options):
        self.pool = _core.SearchPool(start, None, _core.SearchOptions(**options), threads=threads)
        self.evaluate = evaluate

    def search(self, state, keep_tree=True):
        self.pool.start([state], [0], False, keep_tree)
        self.seen, self.batches, self.most_memory = [], 0, 0
        while self.pool.collect(1 << 20)[0]:
            states = self.pool.positions()
            self.seen += [s.key for s in states]
            self.batches += 1
            logits, values = self.evaluate(states)
            self.pool.submit(np.concatenate(logits, dtype=np.float32), np.float32(values))
            self.most_memory = max(self.most_memory, self.pool.memory)
        return hexzero.SearchResult(**self.pool.results()[0])


def same(one, other):
    return (one.move, one.visits, one.policy) == (other.move, other.visits, other.policy)


@pytest.mark.parametrize("algorithm", ["gumbel", "puct"])
@pytest.mark.parametrize("start", [HEX, HEXO])
def test_the_tree_is_kept_with_its_priors(start, algorithm):
    engine = Engine(start, simulations=100, algorithm=algorithm, transpositions=True, noise=1.0)
    after = ref.played(start, engine.search(start).pv[:2])
    before = set(engine.seen)
    kept = engine.search(after)
    assert after.key in before and after.key not in engine.seen
    assert len(before.intersection(engine.seen)) < 3 and sum(kept.visits) == 100
    assert kept.prior == pytest.approx(hexzero.search([after], hashed, 0)[0].prior)


def test_nothing_stale_is_used_for_another_position():
    """Neither the same stones with another mover or other rules, nor a slot of the cache."""
    stones = {"a1": 0, "c3": 1}
    swapping = hexzero.new_game("hex", size=5, swap=True)
    engine = Engine(HEX, simulations=30, cache=3)
    for state in [
        HEX.with_stones(stones, 0),
        HEX.with_stones(stones, 1),
        swapping.with_stones(stones, 1),
        hexzero.new_game("hex", size=4).with_stones(stones, 1),
    ]:
        assert same(engine.search(state), hexzero.search([state], hashed, 30)[0])


def test_an_abandoned_search_leaves_nothing_behind():
    engine = Engine(HEX, simulations=30)
    engine.search(HEX)
    engine.pool.start([HEX], [0], False, True)
    assert engine.pool.collect(1 << 20)[0]
    assert same(engine.search(HEX), hexzero.search([HEX], hashed, 30)[0])


def test_both_orders_of_a_turn_share_a_node():
    def repeats(transpositions):
        engine = Engine(HEXO, simulations=300, transpositions=transpositions)
        engine.search(HEXO)
        return len(engine.seen) - len(set(engine.seen))

    assert repeats(True) == 0 < repeats(False)


def test_threads_do_not_change_a_search():
    options = {"simulations": 200, "parallel": 8, "tactics": True, "solver_nodes": 20, "cache": 64}
    one, three = (Engine(HEXO, threads=n, transpositions=True, **options) for n in (1, 3))
    assert same(one.search(HEXO), three.search(HEXO))


def test_a_sharp_policy_still_fills_batches():
    """Its descents keep meeting leaves that are already waiting."""

    def sharp(states):
        logits, values = hashed(states)
        return [20 * np.asarray(row) for row in logits], values

    start = hexzero.new_game("hex", size=11)
    engine = Engine(start, sharp, simulations=1000, considered=2, parallel=16)
    result = engine.search(start)
    assert sum(result.visits) == 1000 and len(engine.seen) / engine.batches > 10


def test_a_search_goes_on_within_its_memory():
    start = hexzero.new_game("hex", size=13)
    free, bound = (
        Engine(start, flat, simulations=2000, cache=4096, parallel=8, **limit)
        for limit in ({}, {"memory": 1 << 20})
    )
    assert free.search(start).simulations == bound.search(start).simulations == 2000
    assert bound.most_memory <= 1 << 20 < free.most_memory / 4


@pytest.mark.parametrize("algorithm", ["gumbel", "puct"])
def test_a_deadline_holds_in_the_middle_of_a_round(algorithm):
    """A slow machine only makes the count smaller."""

    def slow(states):
        time.sleep(0.02 * len(states))
        return flat(states)

    [result] = hexzero.search([HEX], slow, 1000, 25, seconds=0.2, parallel=8, algorithm=algorithm)
    assert result.simulations <= 10


def test_extra_time_goes_to_a_close_choice_only():
    def seconds(evaluate):
        began = time.monotonic()
        hexzero.search([start], evaluate, MAX_SIMULATIONS, 2, seconds=0.3, extra_seconds=1)
        return time.monotonic() - began

    def clear(states):
        return flat(states)[0], [(s.stones().get("a1") == 0) * (1 - 2 * s.to_move) for s in states]

    start = hexzero.new_game("hex", size=11)
    assert seconds(clear) < 1.1 < seconds(flat)


def crowded():
    """HeXO with more forcing lines than any solver could finish, none of which wins."""
    stones = {(40 * i + j, 90 * i): 0 for i in range(40) for j in range(3)}
    return hexzero.new_game("hexo", max_moves=10_000).with_stones(
        stones
        | {(40 * i - 1, 90 * i): 1 for i in range(40)}
        | {(40 * i + 6, 90 * i): 1 for i in range(40)},
        0,
    )


def test_a_deadline_binds_the_solver():
    options = {"tactics": True, "root_solver_nodes": 10**8, "solver_nodes": 10**8}
    began = time.process_time()
    hexzero.search([crowded()], flat, seconds=0.1, **options)
    assert time.process_time() - began < 2


LONG_CALLS = {
    "uct": lambda: hexzero.load_player("uct:120s").choose(hexzero.new_game()),
    "uct threads": lambda: hexzero.load_player("uct:120s", threads=3).choose(hexzero.new_game()),
    "solve": lambda: hexzero.solve(crowded(), 2 * 10**9),
    "root solver": lambda: hexzero.search(
        [crowded()] * 2, flat, tactics=True, root_solver_nodes=10**8
    ),
    "no evaluations": lambda: hexzero.search([hexzero.new_game(size=2)], flat, MAX_SIMULATIONS),
}


@pytest.mark.parametrize("call", LONG_CALLS)
def test_ctrl_c_stops_a_long_call(call):
    """Processor time is measured, so that a loaded machine does not matter."""
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    began = time.process_time()
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            LONG_CALLS[call]()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert time.process_time() - began < 1.1


def test_uct_thinks_until_it_is_stopped():
    limits = Limits()
    threading.Timer(0.2, limits.stop.set).start()
    result = hexzero.load_player("uct:1").think(HEX, limits)
    assert limits.stop.is_set() and result.simulations > 1
