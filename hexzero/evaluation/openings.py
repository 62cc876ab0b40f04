"""Where a match's games start: distinct random openings, or those of a list."""

import logging
import os
import random
from collections.abc import Iterable, Sequence
from pathlib import Path

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, describe, mover, nearby_moves, traits
from hexzero.records.files import read_records
from hexzero.records.record import Record

# A collection that `read_records` reads, or openings as records or as lists of moves.
Openings = str | os.PathLike[str] | Iterable[Record | Sequence[Move]]

_MAX_MISSES = 300

log = logging.getLogger(__name__)


def _random_line(start: State, length: int, rng: random.Random) -> tuple[list[Move], int]:
    state, moves = start.copy(), []
    for _ in range(length):
        move = rng.choice([m for m in nearby_moves(state) if m != "swap"])
        after = state.copy()
        after.play(move)
        if after.is_terminal:
            break
        state = after
        moves.append(move)
    return moves, state.key


def make_openings(
    start: State, count: int, seed: int, moves: int | None = None
) -> list[list[Move]]:
    """Openings that reach different positions, none of them over.

    Without `moves` they are one turn long, and grow once those run out, as short openings are the
    fairest. They repeat only where the game has too few.
    """
    rng = random.Random(seed)
    length = start.stones_left if moves is None else moves
    found: dict[int, list[Move]] = {}
    misses = 0
    while len(found) < count:
        line, key = _random_line(start, length, rng)
        misses = misses + 1 if key in found else 0
        found.setdefault(key, line)
        if misses == _MAX_MISSES:
            if moves is not None or length >= 8:
                break
            length, misses = length + 1, 0
    lines = list(found.values())
    return [lines[i % len(lines)] for i in range(count)]


def _under_rules_of(start: State, opening: Record | Sequence[Move]) -> Record:
    """Only the main line is kept: not the names, the result or the file's own rules."""
    if not isinstance(opening, Record):
        return Record(start.copy(), [start.canonical(move) for move in opening])
    if (opening.start.game, traits(opening.start).board) != (start.game, traits(start).board):
        raise InputError(f"it is {describe(opening.start)}, and the match is {describe(start)}")
    if not opening.edits and not opening.start.stones().keys() - start.stones().keys():
        return Record(start.copy(), list(opening.moves))
    end = opening.final()
    return Record(
        start.copy(), edits={0: start.with_stones(end.stones(), mover(end), end.stones_left)}
    )


def listed_openings(openings: Openings, start: State) -> list[Record]:
    """Each as the beginning of a game from `start`. One that repeats a position is left out."""
    name = ""
    if isinstance(openings, str | os.PathLike):
        name, source = f"{openings}: ", openings if isinstance(openings, str) else Path(openings)
        openings = read_records(source, start.options.get("size"), start.game)
    found: dict[int, Record] = {}
    number = 0
    for number, opening in enumerate(openings, 1):
        try:
            record = _under_rules_of(start, opening)
            mover(end := record.final())
        except ValueError as error:
            raise InputError(f"{name}opening {number}: {error}") from None
        found.setdefault(end.key, record)
    if not found:
        raise InputError(f"{name}there are no openings")
    if repeats := number - len(found):
        log.warning(
            "%s%d of the %d openings repeat a position, and count once", name, repeats, number
        )
    return list(found.values())
