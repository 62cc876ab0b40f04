"""Distinct random openings."""

import random

from hexzero._core import State
from hexzero.games import Move

_MAX_MISSES = 300


def _random_line(start: State, length: int, rng: random.Random) -> tuple[list[Move], int]:
    state, moves = start.copy(), []
    for _ in range(length):
        # The tactical graph's moves: every cell in Hex, and those near a stone in HeXO.
        move = rng.choice([m for m in state.encode("tactical")["moves"] if m != "swap"])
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
