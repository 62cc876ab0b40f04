import json
import subprocess
import sys
import threading

import pytest
import reference as ref

import hexzero
from hexzero.evaluation.openings import make_openings
from hexzero.games.limits import Limits


class Scripted:
    def __init__(self, choose):
        self.choose = choose


def match(first, games=6, key="hex", **options):
    return hexzero.play_match(
        first, hexzero.load_player("random"), ref.variant(key), games, **options
    )


@pytest.mark.parametrize("key", ["hex", "quadhex", "hexo"])
def test_games_are_paired_and_scored_by_the_referee(key):
    result = match(Scripted(lambda state: state.legal_moves()[0]), 40, key)
    summary, length = result.summary(), ref.variant(key).stones_left
    for a, b in zip(result.played[::2], result.played[1::2], strict=True):
        assert a.record.moves[:length] == b.record.moves[:length] and (a.side, b.side) == (0, 1)
    winners = [(game.record.final().winner, game.side) for game in result.played]
    assert summary["wins"] == sum(winner == side for winner, side in winners)
    assert summary["by_side"][1]["losses"] == winners.count((0, 1))
    assert summary["score"] == (summary["wins"] + summary["draws"] / 2) / 40
    assert (summary["distinct_games"], summary["faults"]) == (40, 0)


def test_repeated_games_are_counted_once():
    first = Scripted(lambda state: state.legal_moves()[0])
    result = hexzero.play_match(first, first, ref.variant("hex"), 10, opening_moves=0)
    assert result.summary()["distinct_games"] == 2


def test_openings_are_distinct_while_the_game_has_enough():
    start = hexzero.new_game("hex", size=4)
    assert len({ref.played(start, line).key for line in make_openings(start, 300, 0)}) == 300
    tiny = hexzero.new_game("hex", size=2)
    assert not any(ref.played(tiny, line).is_terminal for line in make_openings(tiny, 100, 0))


@pytest.mark.parametrize(
    ("choose", "reason"),
    [
        (lambda state: 1 / 0, "ZeroDivisionError"),
        (lambda state: sys.exit(), "SystemExit"),
        (lambda state: next(iter(state.stones())), "occupied"),
        (lambda state: None, "not a move"),
        (lambda state: threading.Event().wait(2), "no move within"),
    ],
)
def test_a_python_players_faults_are_nobodys_wins(choose, reason):
    summary = match(Scripted(choose), 2, timeout=0.3).summary()
    assert (summary["faults"], summary["wins"], summary["losses"], summary["score"]) == (
        2,
        0,
        0,
        None,
    )
    assert reason in summary["fault_details"][0]["reason"]


def test_a_player_cannot_move_the_referees_stones_and_may_resign():
    def meddle(state):
        state.play(move := state.legal_moves()[0])
        return move

    assert match(Scripted(meddle)).summary()["faults"] == 0
    assert match(Scripted(lambda state: "resign")).summary()["losses"] == 6


def test_eval_prints_json_and_saves_games(cli, run_dir, tmp_path):
    arguments = "eval", run_dir, "--games", 6, "--size", 5, "--json", "--simulations", 0
    status, out = cli(*arguments, "--save", tmp_path / "games")
    result = json.loads(out)
    assert (status, result["games"], result["options"]["size"]) == (0, 6, 5)
    assert result["interval"][0] <= result["score"] <= result["interval"][1]
    winners = [hexzero.read_game(path).winner for path in sorted((tmp_path / "games").iterdir())]
    assert result["wins"] == sum(winner == number % 2 for number, winner in enumerate(winners))
    assert json.loads(cli(*arguments)[1])["by_side"] == result["by_side"]
    assert "never overwritten" in cli(*arguments, "--save", tmp_path / "games")[0]


def test_each_network_can_have_its_own_limit(cli, run_dir):
    limits = "--simulations", 0, "--against-simulations", 200
    out = cli("eval", run_dir, "--against", run_dir, *limits, "--games", 20, "--json")[1]
    assert json.loads(out)["score"] < 0.4  # equal limits would split every pair


def test_the_sprt_stops_a_match_early(cli):
    out = cli("eval", "heuristic", "--against", "random", "--size", 5, "--sprt", 0, 100, "--json")[
        1
    ]
    assert json.loads(out)["games"] <= 32 and json.loads(out)["sprt"]["accepted"] == "elo1"


@pytest.mark.parametrize("game", ["hex", "hexo"])
def test_a_timed_search_uses_more_simulations_with_more_time(game):
    counts = [
        hexzero.load_player("pretrained", game, seconds=s)
        .analyze([hexzero.new_game(game)])[0]
        .simulations
        for s in (1e-4, 0.5)
    ]
    assert counts[0] < counts[1]


def searches_for_a_timed_move(state):
    player = hexzero.load_player("pretrained", seconds=5)
    budgets, run = [], player._run

    def briefly(states, bounds, **how):
        budgets.append(bounds.seconds)
        return run(states, Limits(64), **how)

    player._run = briefly
    assert state.is_legal(player.choose(state))
    return budgets


def test_a_timed_move_spends_its_time_only_while_the_game_is_open():
    start = hexzero.new_game("hex", size=9)
    glance, rest = searches_for_a_timed_move(start.with_stones({"a2": 0}, 1))
    assert glance < 1 < rest <= 5
    bridged = dict.fromkeys(["f2", "e4", "d6", "c8"], 0)
    corners = dict.fromkeys(["a1", "b1", "i9", "h9"], 1)
    assert searches_for_a_timed_move(start.with_stones(bridged | corners, 0)) == [glance]


def test_rate(cli, run_dir, tmp_path):
    plot = tmp_path / "ratings.png"
    out = cli(
        "rate",
        "random",
        "uct:2000",
        run_dir,
        "--games",
        20,
        "--simulations",
        0,
        "--json",
        "--plot",
        plot,
    )[1]
    ratings = {rating["name"]: rating["elo"] for rating in json.loads(out)["ratings"]}
    assert ratings["random"] < ratings["heuristic"] == 0 and len(ratings) == 5
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "anchor" in cli("rate", "random", "--game", "hexo", "--games", 2)[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["eval", "nobody"], "no such player"),
        (["eval", "random", "--size", "99"], "size must be"),
        (["eval", "random", "--game", "quadhex", "--size", "7"], "even"),
        (["eval", "random", "--game", "hexo", "--size", "7"], "no option 'size'"),
        (["eval", "uct:10", "--game", "hexo"], "not hexo"),
        (["eval", "random", "--sprt", "5", "1"], "the lower first"),
        (["eval", "htp:no-such-engine"], "no such program"),
        (["eval", "htp:'"], "quotation"),
        (["rate", "heuristic"], "besides the anchor"),
        (["rate", "random", "--plot", "plot.doc"], "must end in"),
    ],
)
def test_bad_arguments_name_their_cause(cli, arguments, cause):
    assert cause in cli(*arguments)[0]


def test_bots_do_not_import_torch():
    code = (
        "import sys; from hexzero.cli.main import main; main(['eval', 'uct:9', '--games', '2']); "
    )
    subprocess.run(
        [sys.executable, "-P", "-c", code + "assert 'torch' not in sys.modules"], check=True
    )
