"""What a game has, so that other code need not ask which game it is. See `games.traits`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Move = str | tuple[int, int]
Symmetry = Callable[[Move], Move]

RED_AND_BLUE = ("#d1495b", "#2f7fc1")
BLACK_AND_WHITE = ("#23262b", "#f7f5f0")


@dataclass(frozen=True)
class Board:
    """A rhombus of cells that are named like `f6`."""

    size: int
    # Whether each side has two edges to join. Then `stones_needed` and `goal_owners` work.
    edges: bool = True
    # The cells of each goal after the whole board, in the order of `state.goal_owners()[1:]`.
    regions: tuple[frozenset[Move], ...] = ()
    points_to_win: int = 1

    def region_of(self, cell: Move) -> int | None:
        return next((i for i, cells in enumerate(self.regions) if cell in cells), None)


@dataclass(frozen=True)
class Traits:
    """Of a game under one choice of its options."""

    description: str  # the title and the options, in a few words
    rules: str  # for a player, the goal first
    goals: tuple[str, str]  # a short phrase for each side
    # None is an unbounded grid, whose moves are (q, r) pairs within `reach` of a stone.
    board: Board | None
    # Each maps the moves of a game to those of another with the same result. The identity is first.
    symmetries: tuple[Symmetry, ...]
    example_move: str  # as a player would type it
    notation: Literal["sgf", "htttx"] = "sgf"
    colours: tuple[str, str] = RED_AND_BLUE
    reach: int = 0
    stones_a_turn: int = 1
    swap: bool | None = None  # whether the swap rule is on, or None if the game has no such rule
    move_limit: str | None = None  # the option that draws a long game
    playouts: bool = False  # whether the `uct` bot plays it
    solver: bool = False  # whether `hexzero.solve` finds its forced wins
    solved_positions: bool = False  # whether evaluation/data holds positions of it
