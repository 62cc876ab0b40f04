"""Play as plain text, for when input or output is not a terminal."""

from collections.abc import Iterable

from hexzero.base.errors import InputError
from hexzero.games import GAMES, describe, mover
from hexzero.games.text_board import board_text
from hexzero.ui.seating import COMMANDS, WRITING, Seating, split_command


def _advance(seating: Seating) -> None:
    while seating.bot and seating.bot_is_due:
        state = seating.game.state.copy()
        seating.bot_plays(move := seating.bot.choose(state))
        played = "resigns" if seating.game.record.stopped else f"plays {seating.name_of(move)}"
        print(GAMES[state.game].sides[mover(state)], played)
    print(board_text(seating.game.state, seating.last_move, seating.name_of))
    print(seating.game.status(), flush=True)


def play_lines(seating: Seating, lines: Iterable[str], ask: bool = False) -> None:
    """With `ask`, a person is typing, and is asked before anything is lost.

    A script is not asked, and must say `--force` to replace a file.
    """
    print(f"{describe(seating.start)}. Type a move, or {COMMANDS}.")
    _advance(seating)
    typed = filter(None, (line.strip().lstrip("\ufeff") for line in lines))
    for line in typed:
        word, _ = split_command(line)
        try:
            question = seating.question(line)
            if question and not ask and word in WRITING:
                raise InputError(f"nothing was written: to replace that file, type {line} --force")
            if question and ask:
                print(question, "Type y or n.", flush=True)
                if next(typed, "n").lower() not in ("y", "yes"):
                    continue
            if word == "quit":
                return
            answer = seating.command(line)
        except ValueError as error:
            print(error, flush=True)
            continue
        if answer:
            print(answer, flush=True)
        if word not in ("help", "hint", *WRITING):
            _advance(seating)
