"""Play as plain text, for when input is not a terminal."""

from collections.abc import Iterable

from hexzero.games import GAMES, describe, move_text, mover
from hexzero.ui.seating import Seating
from hexzero.ui.text_board import board_text


def _advance(seating: Seating) -> None:
    while seating.bot and seating.bot_is_due:
        state = seating.game.state.copy()
        seating.bot_plays(move := seating.bot.choose(state))
        print(f"{GAMES[state.game].sides[mover(state)]} plays {move_text(move)}")
    print(board_text(seating.game.state, seating.last_move))
    print(seating.game.status(), flush=True)


def play_lines(seating: Seating, lines: Iterable[str]) -> None:
    print(f"{describe(seating.start)}. Type a move, undo, resign, restart or quit.")
    _advance(seating)
    for line in filter(None, (line.strip().lstrip("\ufeff") for line in lines)):
        if line.lower() in ("q", "quit"):
            return
        try:
            seating.command(line)
        except ValueError as error:
            print(error, flush=True)
        else:
            _advance(seating)
