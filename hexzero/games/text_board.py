"""A board as rows of characters, for the terminal and for HTP."""

from collections.abc import Callable
from dataclasses import dataclass

from hexzero._core import State
from hexzero.games import GAMES, Move, traits
from hexzero.games.declaration import Board
from hexzero.games.moves import cell_name, coordinates, move_text

REACH = 3  # how far past the stones an unbounded board is shown
MAX_SPAN = 40  # a wider game is shown around its last move


@dataclass(frozen=True)
class Piece:
    text: str
    cell: Move | None = None
    side: int | None = None  # whose stone or edge it is
    shaded: bool = False  # regions that touch differ


def _stone(state: State, stones: dict[Move, int], cell: Move, shaded: bool = False) -> Piece:
    if cell in stones:
        return Piece(f" {GAMES[state.game].sides[stones[cell]][0]}  ", cell, stones[cell], shaded)
    return Piece(" ,  " if shaded else " .  ", cell, None, shaded)


def _is_shaded(board: Board, x: int, y: int) -> bool:
    """Chequers the regions: a cell is shaded after an odd number of borders from the corner."""
    across = {board.region_of(cell_name(i, 0)) for i in range(x + 1)}
    down = {board.region_of(cell_name(0, i)) for i in range(y + 1)}
    return (len(across) + len(down)) % 2 == 1


def _rhombus(state: State, board: Board) -> list[list[Piece]]:
    size, stones = board.size, state.stones()
    letters = Piece("".join(f" {cell_name(x, 0)[0]}  " for x in range(size)), side=0)
    rows = [[Piece("  "), letters]]
    for y in range(size):
        cells = [
            _stone(state, stones, cell_name(x, y), _is_shaded(board, x, y)) for x in range(size)
        ]
        rows.append(
            [Piece("  " * y), Piece(f"{y + 1:2} ", side=1), *cells, Piece(f"{y + 1}", side=1)]
        )
    return [*rows, [Piece("  " * size + "  "), letters]]


def _span(values: list[int], focus: int) -> range:
    low, high = min(values) - REACH, max(values) + REACH
    return range(max(low, focus - MAX_SPAN // 2), min(high, focus + MAX_SPAN // 2) + 1)


def _plane(state: State, last: Move | None, name: Callable[[Move], str]) -> list[list[Piece]]:
    """Each row is labelled with the name of its first cell."""
    stones = state.stones()
    cells = [coordinates(cell) for cell in stones] or [(0, 0)]
    q, r = coordinates(last) if last else cells[0]
    columns = _span([q + r // 2 for q, r in cells], q + r // 2)
    rows = []
    for row in _span([r for _, r in cells], r):
        label = Piece(name((columns[0] - row // 2, row)).rjust(8) + "  " * (row % 2))
        rows.append([label, *(_stone(state, stones, (x - row // 2, row)) for x in columns)])
    return rows


def board_rows(
    state: State, last: Move | None = None, name: Callable[[Move], str] = move_text
) -> list[list[Piece]]:
    board = traits(state).board
    return _rhombus(state, board) if board else _plane(state, last, name)


def board_text(
    state: State, last: Move | None = None, name: Callable[[Move], str] = move_text
) -> str:
    return "\n".join("".join(p.text for p in row).rstrip() for row in board_rows(state, last, name))
