"""A board as rows of characters, for the terminal and for HTP."""

from dataclasses import dataclass

from hexzero._core import State
from hexzero.games import GAMES, Move, cell_name, coordinates

REACH = 3  # how far past the stones a HeXO board is shown
MAX_SPAN = 40  # a wider HeXO game is shown around its last move


@dataclass(frozen=True)
class Piece:
    text: str
    cell: Move | None = None
    side: int | None = None  # whose stone or edge it is
    shaded: bool = False  # alternate quadrants


def _stone(state: State, stones: dict[Move, int], cell: Move, shaded: bool = False) -> Piece:
    if cell in stones:
        return Piece(f" {GAMES[state.game].sides[stones[cell]][0]}  ", cell, stones[cell], shaded)
    return Piece(" ,  " if shaded else " .  ", cell, None, shaded)


def _rhombus(state: State) -> list[list[Piece]]:
    size, stones = state.options["size"], state.stones()
    half = size // 2 if state.game == "quadhex" else size
    letters = Piece("".join(f" {cell_name(x, 0)[0]}  " for x in range(size)), side=0)
    rows = [[Piece("  "), letters]]
    for y in range(size):
        cells = [
            _stone(state, stones, cell_name(x, y), x // half != y // half) for x in range(size)
        ]
        rows.append(
            [Piece("  " * y), Piece(f"{y + 1:2} ", side=1), *cells, Piece(f"{y + 1}", side=1)]
        )
    return [*rows, [Piece("  " * size + "  "), letters]]


def _span(values: list[int], focus: int) -> range:
    low, high = min(values) - REACH, max(values) + REACH
    return range(max(low, focus - MAX_SPAN // 2), min(high, focus + MAX_SPAN // 2) + 1)


def _plane(state: State, last: Move | None) -> list[list[Piece]]:
    """Each row is labelled with its r and its first cell's q."""
    stones = state.stones()
    cells = [coordinates(cell) for cell in stones]
    q, r = coordinates(last) if last else cells[0]
    columns = _span([q + r // 2 for q, r in cells], q + r // 2)
    rows = []
    for row in _span([r for _, r in cells], r):
        label = Piece(f"{columns[0] - row // 2},{row}".rjust(8) + "  " * (row % 2))
        rows.append([label, *(_stone(state, stones, (x - row // 2, row)) for x in columns)])
    return rows


def board_rows(state: State, last: Move | None = None) -> list[list[Piece]]:
    return _rhombus(state) if "size" in state.options else _plane(state, last)


def board_text(state: State, last: Move | None = None) -> str:
    return "\n".join("".join(p.text for p in row).rstrip() for row in board_rows(state, last))
