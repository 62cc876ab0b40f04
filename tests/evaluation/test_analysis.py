"""`hexzero analyze` and `hexzero solve`, as a player uses them."""

import io
import json
import re
import subprocess
import sys

import pytest
import reference as ref
from parsing import parse_record

import hexzero
from hexzero.cli import output
from hexzero.evaluation.analysis import FULL_SEARCH_STONES, GameAnalysis
from hexzero.records.record import other_frame

# Black's seventh move throws away the win at c3, which White then takes.
THROWN = "b1 a3 c1 b3 c2 a1 a2 c3"
# O has four in a column after turn 3, X does not block, and O wins with turn 5.
FOUR = "version[1];1.[0,1][0,2];2.[5,-1][-4,1];3.[0,3][0,4];4.[6,-5][-3,-3];"
# O has two threes, which cross, and is to move.
THREES = "version[2];o [0,0][1,0][2,0][0,1][0,2] : x [7,-7][-7,7][7,1][-6,-1];"


def in_file_frame(move):
    return "[{},{}]".format(*other_frame(tuple(move)))


def test_the_worst_mistake_and_the_annotated_record(cli, tmp_path):
    notes, plot = tmp_path / "notes.sgf", tmp_path / "chance.svg"
    common = "analyze", THROWN, "--size", 3, "--simulations", 64
    result = json.loads(cli(*common, "--json", "--annotate", notes, "--plot", plot)[1])
    losses = [row["loss"] for row in result["mistakes"]]
    assert losses == sorted(losses, reverse=True) and losses[0] == 2
    [row] = (row for row in result["mistakes"] if row["move"] == "a2")
    assert (row["number"], row["pv"], row["proven"]) == (7, ["c3"], "win")
    assert "move 7, Black: a2 falls from 100% to 0%; better c3" in cli(*common)[1]
    text = notes.read_text()
    assert parse_record(text).moves == THROWN.split()
    assert re.search(r"\(;B\[a2\]C\[Black 0%.*Blunder.*\)\(;B\[c3\]\)", text, re.DOTALL)
    assert "Black's chance of winning" in plot.read_text()


def test_the_plot_is_the_first_sides_chance_by_turn():
    player = hexzero.load_player("pretrained", "hexo", simulations=4)
    analysis = GameAnalysis(parse_record(FOUR + "5.[0,5];"), player)
    xs, ys = analysis.figure().axes[1].lines[0].get_data()
    assert list(xs) == [ply / 2 for ply in range(10)] and list(ys[-2:]) == [0, 0]


def test_one_move_of_a_game(cli):
    result = json.loads(cli("analyze", THROWN, "--size", 3, "--move", 6, "--json")[1])
    assert (result["to_move"], result["pv"], result["winner"]) == (0, ["c3"], None)
    assert (result["written"]["number"], result["moves"]) == (7, [])
    assert "no move 9: the game has 8" in cli("analyze", THROWN, "--move", 9)[0]


@pytest.mark.parametrize("source", ["hexworld.org/board/#7c1,b3:sd4", FOUR])
def test_every_line_can_be_played(cli, source):
    result = json.loads(cli("analyze", source, "--json", "--simulations", 32)[1])
    entries = [*result["moves"], result]
    for state, entry in zip(parse_record(source).positions(), entries, strict=True):
        assert entry["pv"][0] == entry["best_move"]
        for move in entry["pv"]:
            state.play(move if isinstance(move, str) else tuple(move))


def test_hexo_is_shown_in_the_files_frame_and_turns(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FOUR.encode())))
    notes = tmp_path / "notes.htttx"
    text = cli("analyze", "-", "--simulations", 8, "--annotate", notes)[1]
    assert re.search(r"\n +2 +X +\[5,-1\] .*\n +2 +X +\[-4,1\] ", text)
    assert re.search(r"Best line from turn 5: \[0,[56]\]", text)
    assert hexzero.read_record(notes).moves == parse_record(FOUR).moves
    assert "[-3,-3]{%-100}" in notes.read_text()
    result = json.loads(cli("analyze", FOUR, "--move", 4, "--json", "--simulations", 8)[1])
    assert result["best_move"] in ([5, -5], [6, -6])  # for state.play
    assert result["written"]["best_move"] == in_file_frame(result["best_move"])


def test_a_collection_and_a_result_in_the_header(cli, tmp_path, caplog):
    (path := tmp_path / "two.sgfs").write_text("(;SZ[3];B[a1])(;SZ[4]RE[W+Time];B[b2])")
    assert "Hex 3x3" in cli("analyze", path, "--player", "uct:50")[1] and "--pick" in caplog.text
    text = cli("analyze", path, "--player", "uct:50", "--pick", 2)[1]
    assert "Hex 4x4" in text and "White wins: Black ran out of time" in text


def test_slips_are_refused_before_the_work(cli, tmp_path):
    (path := tmp_path / "g.sgf").write_text(text := "(;SZ[3];B[a1]C[mine])")
    for arguments, cause in [
        (("--annotate", path), "own input"),
        (("--annotate", tmp_path / "g.txt"), "needs a name in .sgf"),
        (("--annotate", tmp_path / "no" / "g.sgf"), "no folder"),
        (("--size", 5), "the record is of Hex 3x3"),
    ]:
        assert cause in cli("analyze", path, "--player", "no-such-player", *arguments)[0]
    assert path.read_text() == text


@pytest.mark.parametrize(("flag", "name"), [("--annotate", "old.sgf"), ("--plot", "old.svg")])
def test_a_file_is_replaced_only_by_force(cli, tmp_path, flag, name):
    (path := tmp_path / name).write_text("mine")
    command = "analyze", "a1 b2", "--player", "uct:10", flag, path
    assert "--force" in cli(*command)[0] and path.read_text() == "mine"
    assert cli(*command, "--force")[0] == 0 and "Black" in path.read_text()


def test_standard_input_is_not_replaced_even_by_force(tmp_path):
    (path := tmp_path / "games.sgf").write_text(text := "(;SZ[3];B[a1])(;SZ[3];B[b1])")
    command = [sys.executable, "-P", "-m", "hexzero", "analyze", "-", "--annotate", path, "--force"]
    with path.open() as file:
        done = subprocess.run(command, stdin=file, capture_output=True, text=True, check=False)
    assert "own input" in done.stderr and path.read_text() == text


def test_a_broken_game_leaves_the_others_to_analyze(cli, tmp_path, caplog):
    (path := tmp_path / "three.sgfs").write_text("(;SZ[3];B[a1\n(;SZ[4];B[b2])\n(;SZ[5];B[b2])")
    assert "Hex 4x4" in cli("analyze", path, "--player", "uct:10")[1]
    assert "holds 3 games, and this is game 2 (game 1: line 1: the record is cut" in caplog.text
    assert "Hex 5x5" in cli("analyze", path, "--player", "uct:10", "--pick", 3)[1]


def test_progress_goes_to_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(output, "SECONDS_BETWEEN_LINES", 0)
    with output.shown_progress("analysing") as progress:
        GameAnalysis(parse_record("a1 b2"), hexzero.load_player("uct:10"), progress)
    out, err = capsys.readouterr()
    assert not out.strip() and re.findall(r"(\d) of 3", err) == ["1", "2", "3"]


def test_the_work_and_memory_for_a_position_do_not_grow_with_the_game():
    record = parse_record(" ".join(f"{8 * n},0" for n in range(1, 121)))
    *steps, last = GameAnalysis(record, hexzero.load_player("pretrained", "hexo", 8)).steps
    work = [step.result.simulations * len(step.state.stones()) for step in steps]
    assert max(work) == 8 * FULL_SEARCH_STONES and last.result.simulations == 8
    assert len(steps[-1].result.moves) < len(steps[10].result.moves)


def test_solve_gives_a_line_that_wins(cli):
    result = json.loads(cli("solve", THREES, "--json")[1])
    line = [tuple(move) for move in result["line"]]
    assert ref.played(hexzero.read_game(THREES), line).winner == result["to_move"] == 1
    assert result["outcome"] == "win" and result["turns"] > 1
    # What is printed can be added to the file, and ends the game there too.
    turns = re.findall(r"(\d+\.) [XO] (.*)", cli("solve", THREES)[1])
    assert parse_record(THREES + "".join(f"{n}{cells};" for n, cells in turns)).moves == line


def test_solve_tells_its_outcomes_apart(cli):
    assert "Turn 3: O has no forced win" in cli("solve", FOUR, "--move", 2)[1]
    wins = map(json.loads, (ref.DATA / "hexo_forced_wins.jsonl").read_text().splitlines())
    deep = json.dumps(max(wins, key=lambda win: win["turns"])["moves"])
    assert "Raise --nodes" in cli("solve", deep, "--nodes", 1)[1]
    assert re.search(
        r"Turn 5: O wins in 1 turn:\n.*\nO wins.\n$", cli("solve", FOUR + "5.[0,5][0,6];")[1]
    )
    assert "no solver for Hex" in cli("solve", "a1 b2")[0]
