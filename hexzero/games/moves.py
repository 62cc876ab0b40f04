"""Moves as users write them: `f6` or `swap` on a board, and (q, r) on an unbounded grid."""

import re

from hexzero._core import State
from hexzero.base.errors import InputError

Move = str | tuple[int, int]


def cell_name(column: int, row: int) -> str:
    return f"{chr(ord('a') + column)}{row + 1}"


def coordinates(cell: Move) -> tuple[int, int]:
    """A cell's axial coordinates. On a board they are the column and the row, from 0."""
    return (ord(cell[0]) - ord("a"), int(cell[1:]) - 1) if isinstance(cell, str) else cell


def move_text(move: Move) -> str:
    return move if isinstance(move, str) else f"{move[0]},{move[1]}"


def parse_move(state: State, text: str) -> Move:
    """Reads `F6`, `swap` or `1,-2`. The move may still be illegal."""
    if "size" in state.options:
        return state.canonical(text)
    found = re.fullmatch(r"\s*[(\[]?\s*([+-]?\d{1,12})[\s,]+([+-]?\d{1,12})\s*[)\]]?\s*", text)
    if not found:
        raise InputError(f"{text[:40]!r} is not a move: write a cell as q,r such as 1,-2")
    return int(found[1]), int(found[2])


def _viewed(view: int, q: int, r: int) -> tuple[int, int]:
    """Views 0 to 5 turn the grid by sixths, and 6 to 11 mirror it first."""
    if view >= 6:
        q, r = q + r, -r
    for _ in range(view % 6):
        q, r = -r, q + r
    return q, r


def image(view: int, size: int | None, move: Move) -> Move:
    """The move under one of the grid's symmetries, about a board's centre or else the origin."""
    if move == "swap":
        return move
    if size is None:
        return _viewed(view, *coordinates(move))
    doubled = _viewed(view, *(2 * i - (size - 1) for i in coordinates(move)))
    return cell_name(*((i + size - 1) // 2 for i in doubled))
