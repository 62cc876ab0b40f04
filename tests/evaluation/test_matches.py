"""Scores on several sizes, and from given openings."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import report, written

import hexzero
from hexzero.evaluation.tournament import round_robin

OPENINGS = [["c2", "d4", "b3"], ["a3", "e1", "c3"], ["e5", "b2", "d2"]]

pytestmark = pytest.mark.usefixtures("elsewhere")


def sgf(moves, size=5):
    nodes = "".join(f";{'BW'[ply % 2]}[{move}]" for ply, move in enumerate(moves))
    return f"(;FF[4]GM[11]SZ[{size}]PB[someone]{nodes})"


def test_each_size_has_the_match_that_it_would_have_alone(cli, run_dir):
    match = "eval", run_dir, "--games", 6, "--simulations", 2
    sizes = report(cli, *match, "--size", "3,5", "--save", "games")["sizes"]
    assert list(sizes) == ["3", "5"]
    assert report(cli, *match, "--size", 5, "--save", "alone")["by_side"] == sizes["5"]["by_side"]
    saved = {place: sorted(Path(place).iterdir()) for place in ("alone", "games/size-5")}
    assert [[path.read_text() for path in paths] for paths in saved.values()].count(
        [path.read_text() for path in saved["alone"]]
    ) == 2
    assert hexzero.read_game("games/size-3/game-0006.sgf").options["size"] == 3
    matches = hexzero.evaluate_sizes(run_dir, [3, 5], games=6, simulations=2)
    assert {str(n): m.score for n, m in matches.items()} == {
        n: m["score"] for n, m in sizes.items()
    }
    assert "3x3" in (out := cli(*match, "--size", "3,5")[1]) and "5x5" in out


def test_a_bad_size_is_found_before_any_game_is_played(cli):
    assert "size must be" in cli("eval", "random", "--size", "5,99", "--save", "games")[0]
    assert cli("eval", "random", "--size", "5,x")[0] == 2 and not list(Path().iterdir())


def test_a_match_starts_from_each_opening_with_each_colour(cli):
    path = written("openings.sgf", map(sgf, OPENINGS))
    result = report(cli, "eval", "random", "--size", 5, "--openings", path, "--save", "games")
    records = [hexzero.read_record(path) for path in sorted(Path("games").iterdir())]
    assert result["games"] == 6
    assert [record.moves[:3] for record in records] == [line for line in OPENINGS for _ in "ab"]
    assert [record.names[0] for record in records] == ["random", "heuristic"] * 3


def test_ratings_start_from_the_openings():
    result = hexzero.rate("random", "uct:20", openings=OPENINGS, options={"size": 5})
    for match in result.matches:
        assert [game.record.moves[:3] for game in match.played[::2]] == OPENINGS


def test_an_opening_that_is_played_again_is_not_new_evidence(caplog):
    start, bot = hexzero.new_game(size=5), hexzero.load_player("random")
    other_order = [["b3", "d4", "c2"]]
    match = hexzero.play_match(bot, bot, start, 12, openings=OPENINGS + other_order)
    assert [len(games) for games in match.pairs] == [4, 4, 4]
    assert "1 of the 4 openings repeat a position" in caplog.text

    def lowest(games):
        resigner = SimpleNamespace(choose=lambda state: "resign")
        [rating, _], [match] = round_robin(
            {"a": bot, "b": resigner}, "b", start, games, openings=OPENINGS
        )
        return match.interval[0], rating.interval[0]

    assert lowest(120)[0] == pytest.approx(lowest(6)[0]) and lowest(120)[1] < 100


def test_a_long_list_is_sampled():
    start, bot = hexzero.new_game(size=5), hexzero.load_player("random")
    cells = [[move] for move in start.legal_moves()]
    first, second = (
        [
            game.record.moves[:1]
            for game in hexzero.play_match(bot, bot, start, 10, seed, openings=cells).played
        ]
        for seed in (0, 1)
    )
    assert first != second and len(set(map(tuple, first))) == 5


def test_an_opening_may_be_set_up_and_is_played_under_the_matchs_rules():
    path = written("set-up.sgf", ["(;FF[4]GM[11]SZ[5];AB[a1][b1]AW[c3]PL[W])"])
    [game, _] = hexzero.evaluate("random", openings=path, options={"size": 5}).played
    assert game.record.position(0).stones() == {"a1": 0, "b1": 0, "c3": 1}
    assert game.record.position(0).to_move == 1
    turn = hexzero.Record(hexzero.new_game("hexo", max_moves=1000), [(1, 0), (2, 0)])
    match = hexzero.evaluate(
        "random", "random", game="hexo", options={"max_moves": 9}, openings=[turn]
    )
    assert [len(game.state.stones()) <= 10 for game in match.played] == [True, True]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([sgf(["a1"]), sgf(["a1"], 7)], "opening 2: it is Hex 7x7, and the match is Hex 5x5"),
        (
            [sgf([column + row for row in "12345" for column in "ae"][:9])],
            "opening 1: the game is over",
        ),
        ([sgf(["a2", "swap-pieces"])], "opening 1: .*swap"),
        ([], "no game was found"),
    ],
)
def test_openings_that_do_not_fit_are_named(lines, cause):
    with pytest.raises(hexzero.InputError, match=cause):
        hexzero.evaluate("random", openings=written("o.sgf", lines), options={"size": 5})


@pytest.mark.parametrize("game", ["hex", "hexo"])
def test_saved_games_keep_their_names_and_results(cli, game):
    result = report(cli, "eval", "random", "--game", game, "--games", 2, "--save", "games")
    records = [hexzero.read_record(path) for path in sorted(Path("games").iterdir())]
    assert [record.names for record in records] == [
        ("random", "heuristic"),
        ("heuristic", "random"),
    ]
    assert [record.winner() for record in records] == [1, 0] and result["losses"] == 2
