import asyncio
import string
import subprocess
import sys

import pytest
from textual import events

import hexzero
from hexzero.games.moves import move_text
from hexzero.ui.piped import play_lines
from hexzero.ui.seating import Seating
from hexzero.ui.terminal import BoardView, PlayApp


def drive(script, game="hex", bot="heuristic", side=0, **options):
    app = PlayApp(
        Seating(hexzero.new_game(game, **options), bot and hexzero.load_player(bot), side)
    )

    async def main():
        async with app.run_test(size=(200, 60)) as pilot:

            async def press(*keys):
                await pilot.press(*keys)
                while app.thinking or app.hinting:
                    await pilot.pause(0.01)

            await press()
            await script(app, pilot, press)

    asyncio.run(main())
    return app


async def enter(app, press, text):
    app.post_message(events.Paste(text))  # far quicker than a key at a time
    await press("enter")


def test_typing_undo_resign_restart_theme_and_quit():
    async def script(app, pilot, press):
        await pilot.pause()
        assert "Resign" in app.export_screenshot()
        await press("T", "1", "9", "backspace", "2", "enter")
        assert (
            app.seating.game.state.stones()["t12"] == 0 and len(app.seating.game.record.moves) == 2
        )
        await enter(app, press, "t12")
        assert "occupied" in app.notice
        await press("u", "enter")
        assert not app.seating.game.state.stones()
        await press("ctrl+x")
        assert app.seating.game.status() == "White wins: Black resigned"
        theme = app.theme
        await press("ctrl+r", "ctrl+t")
        assert app.seating.game.to_move == 0 and app.theme != theme
        await press("ctrl+q")
        assert app.return_code == 0

    drive(script, size=20)


def test_no_typed_cell_runs_a_command():
    cells = ["r5", "q4", "u1", "x2", "t3", "h6", "y7", "n8"]

    async def script(app, pilot, press):
        for cell in cells:
            await press(*cell, "enter")
        assert app.return_code is None

    assert drive(script, bot=None, size=26).seating.game.record.moves == cells
    seating = Seating(hexzero.new_game(size=26), None, 0)
    for letter in string.ascii_letters:
        seating.command(f"{letter}{1 + letter.isupper()}")
    assert len(seating.game.state.stones()) == 52


@pytest.mark.parametrize("leaving", ["ctrl+q", "ctrl+c", "ctrl+r", "load a1 b2"])
def test_leaving_an_unfinished_game_asks_first(leaving):
    async def script(app, pilot, press):
        await enter(app, press, "c3")
        for answer in ("n", "y"):
            await (press(leaving) if "+" in leaving else enter(app, press, leaving))
            assert "unfinished" in app.notice
            assert app.return_code is None and app.seating.game.record.moves == ["c3"]
            await press(answer, "enter")
        assert app.return_code == 0 or "c3" not in app.seating.game.record.moves

    drive(script, bot=None, size=5)


def test_save_load_and_hint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def script(app, pilot, press):
        await enter(app, press, "load a1 c1 a2 c2")  # on the present board, where a3 wins
        await press("ctrl+s", "enter")
        assert len(hexzero.read_game("hexzero-game.sgf").stones()) == 4
        await press("ctrl+g")
        assert app.notice.startswith("Hint: a3") and "?" in str(app.query_one(BoardView).content)
        await enter(app, press, "a3")
        assert app.seating.game.status() == "Black wins"
        await press("ctrl+o")
        await enter(app, press, "'hexzero-game.sgf'")
        await enter(app, press, "save hexzero-game.sgf")
        assert app.notice.startswith("Replace hexzero-game.sgf?")

    assert drive(script, size=3).seating.game.record.moves == ["a1", "c1", "a2", "c2"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("load", "needs a file"),
        ("load -", "needs a file"),
        ("load missing.sgf", "No such file"),
        ("load games.sgfs 3", "no game 3"),
        ("load a1 a1", "occupied"),
        ("save .", "folder"),
        ("save games.sgfs/x.sgf", "cannot save"),
    ],
)
def test_a_refused_load_or_save_keeps_the_game(tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.sgfs").write_text("(;SZ[3];B[a1])(;SZ[5];B[e5])")
    seating = Seating(hexzero.new_game(), None, 0)
    assert seating.command("load games.sgfs 2").startswith("Loaded game 2 of 2")
    with pytest.raises(ValueError, match=cause):
        seating.command(command)
    assert seating.game.record.moves == ["e5"]


def test_a_broken_game_leaves_the_others_open(tmp_path):
    (path := tmp_path / "games.sgfs").write_text("(;SZ[3];B[z9])\n(;SZ[5];B[e\n(;SZ[5];B[e5])")
    seating = Seating(hexzero.new_game(), None, 0)
    for number in ("", " 3"):
        assert seating.command(f"load {path}{number}").startswith("Loaded game 3 of 3")
        assert seating.game.record.moves == ["e5"]
    with pytest.raises(ValueError, match=r"game 2: line 2: .*cut short"):
        seating.command(f"load {path} 2")


def test_a_script_replaces_only_its_own_file_unless_it_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("kept.htttx", "given up.htttx"):
        (tmp_path / name).write_text("mine")
    script = (
        "1,0; save kept.htttx; export kept.htttx; save --force given up.htttx; 2,0; save; export"
    )
    play_lines(Seating(hexzero.new_game("hexo"), None, 0), script.split("; "))
    assert "type save kept.htttx --force" in capsys.readouterr().out
    assert (tmp_path / "kept.htttx").read_text() == "mine"
    assert hexzero.read_record("given up.htttx").moves == [(1, 0), (2, 0)]
    assert (tmp_path / "hexzero-export.htttx").read_text() == "version[1];\n1. [1,0][2,0];\n"


def test_plain_text_asks_a_person_but_not_a_script(capsys):
    for ask, moves in ((True, ["c3", "d4"]), (False, [])):
        seating = Seating(hexzero.new_game(size=5), None, 0)
        play_lines(seating, ["c3", "restart", "n", "quit", "n", "d4", "quit", "y", "e5"], ask)
        assert seating.game.record.moves == moves
        assert ("unfinished" in capsys.readouterr().out) == ask


@pytest.mark.parametrize(
    ("game", "options"), [("hex", {"size": 4}), ("quadhex", {"size": 6}), ("hexo", {})]
)
def test_clicking_through_a_whole_game(game, options):
    async def script(app, pilot, press):
        while app.seating.game.to_move is not None:
            state, board = app.seating.game.state, app.query_one(BoardView)
            y, x, cell = next(
                (y, sum(len(p.text) for p in row[:i]) + 1, piece.cell)
                for y, row in enumerate(board.rows)
                for i, piece in enumerate(row)
                if piece.cell and state.is_legal(piece.cell)
            )
            await pilot.click(board, offset=(x, y))
            await press()
            assert cell in app.seating.game.record.moves, move_text(cell)
            await pilot.pause()

    assert "wins" in drive(script, game, side=1, **options).seating.game.status()


def test_two_people_and_swap():
    async def script(app, pilot, press):
        await press("c", "2", "enter", *"swap", "enter")

    assert drive(script, "quadhex", None).seating.game.state.stones() == {"b3": 1}


@pytest.mark.parametrize(
    ("arguments", "typed", "shown"),
    [
        (
            ["--game", "quadhex", "--against", "human"],
            "F6\nswap\nF6\n",
            ["H", "the cell is occupied"],
        ),
        (
            ["--game", "hexo", "--side", "second", "--against", "heuristic"],
            "what\n1,-2\n2 0\n",
            ["not a move", "X plays"],
        ),
        (
            ["--size", "2", "--simulations", "4"],
            "b1\nundo\nresign\nquit\n",
            ["White plays", "Black resigned"],
        ),
    ],
)
def test_piped_input(arguments, typed, shown):
    command = [sys.executable, "-P", "-m", "hexzero", "play", *arguments]
    out = subprocess.run(command, input=typed, capture_output=True, text=True, check=True).stdout
    assert all(text in out for text in shown) and "\x1b" not in out
