import asyncio
import subprocess
import sys

import pytest

import hexzero
from hexzero.games import move_text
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
                while app.thinking:
                    await pilot.pause(0.01)

            await press()
            await script(app, pilot, press)

    asyncio.run(main())
    return app


def test_typing_undo_resign_restart_theme_and_quit():
    async def script(app, pilot, press):
        await pilot.pause()
        assert "Resign" in app.export_screenshot()
        await press("T", "1", "9", "backspace", "2", "enter")
        assert (
            app.seating.game.state.stones()["t12"] == 0 and len(app.seating.game.record.moves) == 2
        )
        await press("T", "1", "2", "enter")
        assert "occupied" in app.notice
        await press("u")
        assert not app.seating.game.state.stones()
        await press("x")
        assert app.seating.game.status() == "White wins: Black resigned"
        theme = app.theme
        await press("r", "t")
        assert app.seating.game.to_move == 0 and app.theme != theme
        await press("q")
        assert app.return_code == 0

    drive(script, size=20)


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
