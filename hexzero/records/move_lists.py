"""Games that are typed as their moves alone."""

import re

from hexzero.errors import InputError
from hexzero.games import GAMES, Move, live_game, new_game, traits
from hexzero.records.controller import GameController
from hexzero.records.record import MAX_STEPS, Record
from hexzero.records.sgf_syntax import line_at

_WORD = r"swap[-_ ]?(?:pieces|sides)|swap|pass|resigns?|forfeit|(?<![a-z])[a-z][0-9]{1,4}+"
_PAIR = r"[+-]?[0-9]{1,12}+[ \t]*+,[ \t]*+[+-]?[0-9]{1,12}+"
# Separators, brackets, quotes, move numbers and comments.
_BETWEEN = r"""(?:[\s,;|()\[\]"'\u2018\u2019\u201c\u201d]|[0-9]{1,4}+[.):](?![0-9])|#[^\n]*+)*+"""
_MOVE = re.compile(rf"{_BETWEEN}(?:({_WORD})|({_PAIR}))", re.IGNORECASE)
_SKIP = re.compile(_BETWEEN)


def is_move_list(text: str) -> bool:
    return _MOVE.match(text) is not None


def play_words(words: list[str], size: int | None, name: str = "hex") -> Record:
    """Cells and the words of `GameController.enter`, for sides that take turns."""
    options = {"size": size} if size is not None else {}
    game = GameController(new_game(name, **options, **{"swap": True} if "swap" in words else {}))
    if len(words) > MAX_STEPS:
        raise InputError(f"the game has more than {MAX_STEPS} moves")
    side = 0
    for number, word in enumerate(words, 1):
        try:
            if game.record.stopped:
                raise InputError("the game is over")
            if word == "swap-sides" and number != 2:
                raise InputError("swap is only the reply to the first stone")
            game.enter(side, word)
        except ValueError as error:
            hint = ". A move list names no size: give one" * (
                size is None and "off the board" in str(error)
            )
            raise InputError(f"move {number}: {error}{hint}") from None
        side ^= word != "swap-sides"
    return game.record


def _play_pairs(cells: list[Move], name: str) -> Record:
    game = GameController(live_game(new_game(name)))
    if cells[0] in game.state.stones():  # the stone that the game starts with may be listed
        del cells[0]
    for number, cell in enumerate(cells, 1):
        try:
            game.play(cell)
        except ValueError as error:
            raise InputError(f"stone {number}: {error}") from None
    return game.record


def _plain(word: str) -> str:
    if word.startswith("swap"):
        return "swap-sides" if word.endswith("sides") else "swap"
    return word.removesuffix("s") if word == "resigns" else word


def parse_move_list(text: str, size: int | None = None, game: str | None = None) -> Record:
    """`c2 swap f6` or `1,0 0,2`. Without `game`, it is the first one whose moves look like that."""
    words: list[str] = []
    cells: list[Move] = []
    offset = 0
    while (found := _MOVE.match(text, offset)) and len(words) + len(cells) <= MAX_STEPS:
        offset = found.end()
        if found[1]:
            words.append(_plain(found[1].lower()))
        else:
            q, r = map(int, found[2].split(","))
            cells.append((q, r))
    if len(words) + len(cells) > MAX_STEPS:
        raise InputError(f"the game has more than {MAX_STEPS} moves")
    if (skipped := _SKIP.match(text, offset)) and (rest := text[skipped.end() :]):
        raise InputError(f"line {line_at(text, skipped.end())}: {rest[:20]!r} is not a move")
    fitting = [name for name in GAMES if bool(traits(new_game(name)).board) == bool(words)]
    if bool(words) == bool(cells):
        raise InputError("a move list holds cells such as c2, or else pairs such as 1,-2")
    if game not in (None, *fitting):
        raise InputError(f"these are moves of {' or '.join(fitting)}, not of {game}")
    name = game or fitting[0]
    return play_words(words, size, name) if words else _play_pairs(cells, name)
