"""What a game has, so that other code need not ask which game it is. See `games.traits`.

Each game declares this beside its rules, as native/games/traits.hpp describes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from hexzero._core import State, describe_encoders, describe_traits
from hexzero.games.moves import Move, cell_name, image

RED_AND_BLUE = ("#d1495b", "#2f7fc1")
BLACK_AND_WHITE = ("#23262b", "#f7f5f0")


@dataclass(frozen=True)
class GameInfo:
    title: str
    sides: tuple[str, str]
    defaults: dict[str, int | bool]  # of its options


@dataclass(frozen=True)
class Board:
    """A rhombus of cells that are named like `f6`."""

    size: int
    # Whether each side has two edges to join. Then `stones_needed` and `goal_owners` work.
    edges: bool
    # The cells of each goal after the whole board, in the order of `state.goal_owners()[1:]`.
    regions: tuple[frozenset[Move], ...]
    points_to_win: int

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
    symmetries: tuple[Callable[[Move], Move], ...]
    example_move: str  # as a player would type it
    notation: Literal["sgf", "htttx"]
    colours: tuple[str, str]
    reach: int
    stones_a_turn: int
    swap: bool | None  # whether the swap rule is on, or None if the game has no such rule
    move_limit: str | None  # the option that draws a long game
    encoders: tuple[str, ...]
    playouts: bool  # whether the `uct` bot plays it
    solver: bool  # whether `hexzero.solve` finds its forced wins
    solved_positions: bool  # whether evaluation/data holds positions of it

    @property
    def unit(self) -> str:
        """What a record's numbers count."""
        return "turn" if self.stones_a_turn > 1 else "move"


def declared_traits(start: State) -> Traits:
    said, options = describe_traits(start), start.options
    size, edges, regions, points = map(said.pop, ("size", "edges", "regions", "points_to_win"))
    first, second = (goal.format(**options) for goal in said.pop("goals"))
    return Traits(
        description=said.pop("description").format(**options),
        rules=said.pop("rules").format(**options),
        goals=(first, second),
        board=Board(size, edges, tuple(map(frozenset, regions)), points) if size else None,
        symmetries=tuple(partial(image, view, size) for view in said.pop("symmetries")),
        example_move=cell_name(size // 2, size // 2) if size else "1,-2",
        notation="sgf" if size else "htttx",
        colours=BLACK_AND_WHITE if said.pop("black_and_white") else RED_AND_BLUE,
        swap=bool(options["swap"]) if "swap" in options else None,
        move_limit="max_moves" if "max_moves" in options else None,
        encoders=tuple(describe_encoders(start)),
        **said,
    )
