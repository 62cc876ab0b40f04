"""Games that are typed as their moves alone."""

import itertools
import logging
import re
from collections.abc import Iterator
from functools import partial

from hexzero.base.errors import InputError
from hexzero.games import GAMES, Move, live_game, new_game, traits
from hexzero.records.controller import GameController
from hexzero.records.record import MAX_STEPS, Record
from hexzero.records.text import Reader, Unread, line_at

_WORD = r"swap[-_ ]?(?:pieces|sides)|swap|pass|resigns?|forfeit|(?<![a-z])[a-z][0-9]{1,4}+"
_PAIR = r"[+-]?[0-9]{1,12}+[ \t]*+,[ \t]*+[+-]?[0-9]{1,12}+"
_NUMBER = r"([0-9]{1,4}+)[.):](?![0-9])"
_GAP = r"""[\s,;|()\[\]"'\u2018\u2019\u201c\u201d\x1a]"""
# Separators, brackets, quotes, move numbers and comments.
_BETWEEN = rf"(?:{_GAP}|[0-9]{{1,4}}+[.):](?![0-9])|#[^\n]*+)*+"
_MOVE = re.compile(rf"{_BETWEEN}(?:({_WORD})|({_PAIR}))", re.IGNORECASE)
_SKIP = re.compile(_BETWEEN)
_LINE = re.compile(r"^(?:(?!\n)" + _GAP + r")*+[^#\n].*", re.MULTILINE)

log = logging.getLogger(__name__)


def is_move_list(text: str) -> bool:
    return _MOVE.match(text) is not None


def play_words(words: list[str], size: int | None, name: str = "hex", swap: bool = False) -> Record:
    """Cells and the words of `GameController.enter`, for sides that take turns."""
    options = {"size": size} if size is not None else {}
    options |= {"swap": True} if swap or "swap" in words else {}
    game = GameController(new_game(name, **options))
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


def _leading_moves(text: str) -> tuple[list[Move], int]:
    """Up to one more than a game may have, and where they end."""
    moves: list[Move] = []
    offset = 0
    while (found := _MOVE.match(text, offset)) and len(moves) <= MAX_STEPS:
        offset = found.end()
        q, _, r = (found[2] or "").partition(",")
        moves.append(_plain(found[1].lower()) if found[1] else (int(q), int(r)))
    return moves, offset


def _moves_of(text: str, line: int | None) -> list[Move]:
    moves, offset = _leading_moves(text)
    if len(moves) > MAX_STEPS:
        raise InputError(f"the game has more than {MAX_STEPS} moves")
    if (skipped := _SKIP.match(text, offset)) and (rest := text[skipped.end() :]):
        place = f"line {line_at(text, skipped.end(), line)}" if line else f"move {len(moves) + 1}"
        raise InputError(f"{place}: {rest[:20]!r} is not a move")
    return moves


def words_of(text: str) -> list[str]:
    return [str(move) for move in _moves_of(text, None)]


def _parse(size: int | None, game: str | None, text: str, line: int) -> Record:
    """`c2 swap f6` or `1,0 0,2`. Without `game`, it is the first one whose moves look like that."""
    moves = _moves_of(text, line)
    words = [move for move in moves if isinstance(move, str)]
    if not moves or 0 < len(words) < len(moves):
        raise InputError("a move list holds cells such as c2, or else pairs such as 1,-2")
    fitting = [name for name in GAMES if bool(traits(new_game(name)).board) == bool(words)]
    if game not in (None, *fitting):
        raise InputError(f"these are moves of {' or '.join(fitting)}, not of {game}")
    name = game or fitting[0]
    return play_words(words, size, name) if words else _play_pairs(moves, name)


def _is_one_game(text: str, size: int | None, game: str | None) -> bool:
    """Whether the lines go on from each other. Where that is left open, a warning says so."""
    lines = [found[0] for found in itertools.islice(_LINE.finditer(text), MAX_STEPS + 1)]
    moves = [played for line in lines if (played := _leading_moves(line)[0])]
    if len(moves) < 2:
        return True
    count = sum(map(len, moves))
    numbers = [int(n) for line in lines for n in re.findall(rf"(?<![\w,-]){_NUMBER}", line)]
    if numbers.count(1) > 1:
        return False
    if 2 * len(numbers) >= count - 1 and len(numbers) > 1:  # each move or turn has its number
        return True
    is_short = all(len(played) <= 2 for played in moves)
    try:
        whole = _parse(size, game, text, 1)
    except InputError as error:
        if is_short:
            log.warning("each line is read as a game, since they are not one: %s", error)
        return False
    if whole.edits and not whole.skips:  # stones after a win
        return False
    try:
        for line in filter(is_move_list, lines):
            _parse(size, game, line, 1)
    except InputError:
        return True  # this line depends on those before it
    if whole.final().is_terminal:
        return True
    log.warning(
        "these %d lines of moves could be one game or several, and are read as %s. Put one game "
        'on one line, or begin each game\'s line with "1."',
        *(len(moves), "one" if is_short else "a game to a line"),
    )
    return is_short


def games(reader: Reader, size: int | None, game: str | None) -> Iterator[Unread]:
    parse = partial(_parse, size, game)
    if _is_one_game(reader.text, size, game):
        yield reader.take(len(reader.text), parse)
        return
    while reader.seek(_LINE):
        end = reader.text.find("\n", reader.offset)
        yield reader.take(len(reader.text) if end < 0 else end, parse)
