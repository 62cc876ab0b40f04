"""A network as an engine: its limits and its clock."""

import json
import threading
import time

import pytest
import reference as ref
import torch

import hexzero
from hexzero import _core
from hexzero.games.limits import Limits
from hexzero.inference.driving import drive
from hexzero.players import clock, network
from hexzero.players.network import NetworkPlayer, options_within

HEX = hexzero.new_game("hex", size=7)


def player(game="hex", **options):
    return hexzero.load_player("pretrained", game, device="cpu", **options)


def test_thinking_reports_until_it_is_stopped():
    limits, counts = Limits(), []

    def report(result):
        counts.append(result.simulations)
        if len(counts) == 2:
            limits.stop.set()

    result = player().think(hexzero.new_game(), limits, report)
    assert counts[0] < counts[1] == result.simulations
    assert result.pv[0] == result.move and not ref.played(hexzero.new_game(), result.pv).is_terminal


def test_the_first_limit_ends_a_search():
    assert player().think(HEX, Limits(40, 1000)).simulations == 40
    assert player().think(HEX, Limits(10**9, 0.05)).simulations < 10**5


def test_a_stopped_player_still_answers_for_every_position():
    stop, engine, large = threading.Event(), player(simulations=10**6), hexzero.new_game(size=19)
    stop.set()
    engine.set_stop(stop)
    assert HEX.is_legal(engine.choose(HEX))
    assert [result.simulations < 50 for result in engine.analyze([large] * 20)] == [True] * 20


def test_a_timed_player_keeps_the_solver_budget_that_it_was_given():
    case = min(ref.cases("hexo_forced_wins.jsonl"), key=lambda case: abs(case["turns"] - 4))
    state = ref.played(hexzero.new_game("hexo"), case["moves"])

    def solved_at_once(**options):
        engine = player("hexo", seconds=1000, solver_nodes=0, **options)
        return engine.think(state, Limits(300, 1000)).simulations == 0

    assert solved_at_once() and not solved_at_once(root_solver_nodes=0)


def test_a_forced_move_takes_no_time():
    engine = player()
    engine.set_time_left(100_000)
    threatened = HEX.with_stones({f"{column}1": 1 for column in "bcdefg"} | {"a2": 0}, 0)
    assert engine.choose(threatened) == "a1"


class Spender(clock.TimedPlayer):
    """Takes the most that it may, on a clock of its own."""

    now = 0.0

    def _move(self, state, allowance):
        self.now += allowance.most
        return state.legal_moves()[0]


@pytest.fixture
def spender(monkeypatch):
    made = Spender(0)
    monkeypatch.setattr(time, "monotonic", lambda: made.now)
    return made


@pytest.mark.parametrize("increment", [0, 0.5])
@pytest.mark.parametrize("start", [hexzero.new_game(size=19), hexzero.new_game("hexo")])
def test_a_game_clock_is_used_and_never_overrun(spender, start, increment):
    spender.set_time_left(60, increment=increment)
    for turn in range(100):
        state = start.copy()
        for _ in range(start.stones_left):
            state.play(spender.choose(state))
        assert spender.now < 60 + turn * increment
    assert spender.now > 0.9 * (60 + 99 * increment)


def test_a_last_turn_takes_most_of_its_period_but_no_more_than_a_set_limit(spender):
    spender.set_time_left(2, turns=1)
    spender.choose(HEX)
    assert 1.6 < spender.now < 1.9
    spender.now = 0
    spender.set_time_left(2, turns=1)
    spender.set_clock(0.5)
    spender.choose(HEX)
    assert spender.now == 0.5


def test_a_capped_player_keeps_its_count_and_its_stones_share_the_clock(monkeypatch):
    engine, asked, run = player("hexo", simulations=4), [], NetworkPlayer._run

    def noted(self, states, bounds, **how):
        asked.append(bounds)
        return run(self, states, bounds, **how)

    monkeypatch.setattr(NetworkPlayer, "_run", noted)
    engine.cap(1000)
    state = hexzero.new_game("hexo")
    for _ in range(4):
        state.play(engine.choose(state))
    assert [limits.simulations for limits in asked] == [4] * 4
    assert [limits.seconds for limits in asked] == pytest.approx([650, 1000] * 2, rel=0.1)
    assert asked[1].seconds < 1000


def test_a_brief_search_in_hexo_looks_at_few_moves_and_solves_deeply():
    result = player("hexo").think(hexzero.new_game("hexo"), Limits(seconds=0.2))
    assert sum(visits > 0 for visits in result.visits) <= 8
    brief = Limits(seconds=0.03)
    assert options_within(brief, solver=True)["root_solver_nodes"] == 2000
    assert options_within(brief)["root_solver_nodes"] == 300


def test_without_its_solver_a_player_has_to_search_for_a_forced_win():
    case = min(ref.cases("hexo_forced_wins.jsonl"), key=lambda case: abs(case["turns"] - 4))
    state = ref.played(hexzero.new_game("hexo"), case["moves"])

    def proven(**options):
        return player("hexo", simulations=8, **options).analyze([state])[0].proven

    assert proven() == proven(solver=False, root_solver_nodes=5000) == "win"
    assert proven(solver=False) is None


@pytest.mark.parametrize("options", [{}, {"solver": False}, {"solver": False, "solver_nodes": 7}])
def test_a_player_tells_the_settings_that_it_searches_with(monkeypatch, options):
    engine, given, native = player(simulations=4, c_visit=9, **options), {}, _core.SearchOptions
    monkeypatch.setattr(
        "hexzero.players.network.SearchOptions", lambda **keys: given.update(keys) or native(**keys)
    )
    engine.choose(HEX)
    told = json.loads(json.dumps(engine.search))
    assert told.pop("solver") == (options != {"solver": False})
    defaults = {name: rule["default"] for name, rule in _core.describe_search_settings().items()}
    assert told == defaults | {name: given[name] for name in given.keys() & told.keys()}
    assert (told["simulations"], told["c_visit"]) == (4, 9)
    assert player(seconds=2).search["seconds"] == 2


@pytest.mark.filterwarnings("ignore:.*meta parameter")
def test_the_callers_network_stays_on_its_device_and_in_its_mode(monkeypatch):
    lent = player().network.train()
    lent.stem.eval()
    modes = [module.training for module in lent.modules()]
    NetworkPlayer(lent, 2, device="cpu").choose(HEX)
    monkeypatch.setattr(network, "pick_device", lambda _: torch.device("meta"))
    assert NetworkPlayer(lent).network is lent and player().network.stem.weight.is_cpu
    assert [module.training for module in lent.modules()] == modes
    assert all(parameter.is_cpu for parameter in lent.parameters())


def test_a_player_keeps_its_weights_until_it_is_refreshed():
    engine, limits = player(), Limits(8)
    before = engine.analyze([HEX], 0)[0].value
    for bias in (-50, 50):
        engine.network.value[2].bias.data.fill_(bias)
        assert engine.analyze([HEX], 0)[0].value == before
        engine.think(HEX, limits)  # whose tree and cache must not outlive these weights
        engine.refresh()
        fresh = NetworkPlayer(engine.network, device="cpu")
        assert engine.think(HEX, limits).value == fresh.think(HEX, limits).value
        assert (before := engine.analyze([HEX], 0)[0].value) == pytest.approx(bias / 50)


@pytest.mark.parametrize(("own", "asked"), [(1, 3), (2, 1)])
def test_a_players_threads_are_those_asked_for_and_the_process_keeps_its_own(
    own, asked, monkeypatch
):
    before, seen = torch.get_num_threads(), set()
    torch.set_num_threads(own)
    try:
        engine = player(simulations=2, threads=asked)
        monkeypatch.setattr(
            network, "drive", lambda *work: seen.add(torch.get_num_threads()) or drive(*work)
        )
        engine.choose(HEX)
        assert seen == {asked} and torch.get_num_threads() == own
    finally:
        torch.set_num_threads(before)
    with pytest.raises(hexzero.InputError, match="threads must be from 1 to 1024, not 0"):
        player(threads=0)
