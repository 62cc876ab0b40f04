"""The games by name, what each has, and moves as text."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from hexzero._core import State, new_hex, new_hexo
from hexzero.base.errors import InputError
from hexzero.games.declaration import BLACK_AND_WHITE, RED_AND_BLUE, Board, Traits
from hexzero.games.declaration import Move as Move

# The largest `max_moves`, for HeXO games that have no limit of their own.
UNLIMITED_MOVES = 1_000_000


@dataclass(frozen=True)
class GameInfo:
    title: str
    sides: tuple[str, str]
    defaults: dict[str, int | bool]
    start: Callable[..., State]
    # Fixed opponents stronger than `heuristic`, weakest first.
    ladder: tuple[str, ...] = ()
    # Takes the options. Call it through `traits(state)`.
    traits: Callable[..., Traits] | None = None


def _half_turn(size: int, move: Move) -> Move:
    return move if move == "swap" else cell_name(*(size - 1 - i for i in coordinates(move)))


def _turned(sixths: int, mirrored: bool, move: Move) -> Move:
    q, r = coordinates(move)[:: -1 if mirrored else 1]
    for _ in range(sixths):
        q, r = -r, q + r
    return q, r


_SWAP_RULE = (
    " The second player may answer the first stone with swap: it becomes theirs, mirrored in the"
    " long diagonal."
)


def _hex(size: int, swap: bool) -> Traits:
    return Traits(
        description=f"Hex {size}x{size}" + " with swap" * swap,
        rules="Join your two edges with a chain of stones: Black top to bottom, White left to "
        "right. Black starts, and each turn is one stone on any empty cell." + _SWAP_RULE * swap,
        goals=("top to bottom", "left to right"),
        board=Board(size),
        symmetries=(lambda move: move, partial(_half_turn, size)),
        example_move=cell_name(size // 2, size // 2),
        colours=BLACK_AND_WHITE,
        swap=swap,
        playouts=True,
        solved_positions=True,
    )


def _quadhex(size: int, swap: bool) -> Traits:
    halves = range(size // 2), range(size // 2, size)
    quadrants = (
        frozenset(cell_name(x, y) for x in xs for y in ys) for ys in halves for xs in halves
    )
    return replace(
        _hex(size, swap),
        description=f"Quadrant Hex {size}x{size}" + " with swap" * swap,
        rules="The first to 3 of 5 points wins. Vert joins top to bottom and Horz left to right: "
        "a chain across the whole board is a point, and so is one across a quadrant and inside "
        "it. Vert starts, and each turn is one stone on any empty cell." + _SWAP_RULE * swap,
        board=Board(size, regions=tuple(quadrants), points_to_win=3),
        colours=RED_AND_BLUE,
        solved_positions=False,
    )


def _hexo(win_length: int, placement_radius: int, max_moves: int) -> Traits:
    return Traits(
        description=f"HeXO ({win_length} in a row, radius {placement_radius})",
        rules=f"Make a straight line of {win_length} of your stones. X starts with one stone, and "
        f"then each turn is two, on empty cells within {placement_radius} of any stone. The grid "
        "has no edge." + f" After {max_moves} stones it is a draw." * (max_moves < UNLIMITED_MOVES),
        goals=(f"{win_length} in a row",) * 2,
        board=None,
        symmetries=tuple(partial(_turned, k, flip) for flip in (False, True) for k in range(6)),
        example_move="1,-2",
        notation="htttx",
        reach=placement_radius,
        stones_a_turn=2,
        move_limit="max_moves",
        solver=True,
    )


_UCT_LADDER = ("uct:1000", "uct:10000")

GAMES = {
    "hex": GameInfo(
        "Hex",
        ("Black", "White"),
        {"size": 11, "swap": False},
        partial(new_hex, quadrants=False),
        _UCT_LADDER,
        _hex,
    ),
    "quadhex": GameInfo(
        "Quadrant Hex",
        ("Vert", "Horz"),
        {"size": 10, "swap": True},
        partial(new_hex, quadrants=True),
        _UCT_LADDER,
        _quadhex,
    ),
    "hexo": GameInfo(
        "HeXO",
        ("X", "O"),
        {"win_length": 6, "placement_radius": 8, "max_moves": 200},
        new_hexo,
        traits=_hexo,
    ),
}


def game_info(name: str) -> GameInfo:
    if not isinstance(name, str) or name not in GAMES:
        raise InputError(f"unknown game {name!r}: choose {', '.join(GAMES)}")
    return GAMES[name]


def _option(key: str, value: Any, default: int | bool) -> int | bool:
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{key} must be true or false, not {value!r}")
        return value
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise InputError(f"{key} must be a whole number, not {value!r}")
    if abs(value) >= 2**31:
        raise InputError(f"{key} is far out of range")
    return operator.index(value)


def new_game(name: str = "hex", **options: Any) -> State:
    """The starting position of `hex`, `quadhex` or `hexo`."""
    info = game_info(name)
    chosen = dict(info.defaults)
    for key, value in options.items():
        if key not in chosen:
            raise InputError(f"{name} has no option {key!r}: it has {', '.join(chosen)}")
        chosen[key] = _option(key, value, chosen[key])
    try:
        return info.start(**chosen)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


@lru_cache(maxsize=256)
def _traits(name: str, **options: int) -> Traits:
    make = GAMES[name].traits
    assert make, f"GAMES gives {name} no traits"
    return make(**options)


def traits(state: State) -> Traits:
    """What the state's game has, under its options."""
    return _traits(state.game, **state.options)


def live_game(start: State, limit: int = UNLIMITED_MOVES) -> State:
    """The same game's start with any move limit raised, as records and people play it."""
    option = traits(start).move_limit
    return new_game(start.game, **start.options | ({option: limit} if option else {}))


def mover(state: State) -> int:
    """`state.to_move`, for a game that must not be over."""
    if state.to_move is None:
        raise InputError("the game is over")
    return state.to_move


def describe(state: State) -> str:
    """The game and its options, in words."""
    return traits(state).description


def move_text(move: Move) -> str:
    return move if isinstance(move, str) else f"{move[0]},{move[1]}"


def parse_move(state: State, text: str) -> Move:
    """Reads `F6`, `swap` or `1,-2`. The move may still be illegal."""
    if traits(state).board:
        return state.canonical(text)
    found = re.fullmatch(r"\s*[(\[]?\s*([+-]?\d{1,12})[\s,]+([+-]?\d{1,12})\s*[)\]]?\s*", text)
    if not found:
        raise InputError(f"{text[:40]!r} is not a move: write a cell as q,r such as 1,-2")
    return int(found[1]), int(found[2])


def cell_name(column: int, row: int) -> str:
    return f"{chr(ord('a') + column)}{row + 1}"


def coordinates(cell: Move) -> tuple[int, int]:
    """A cell's axial coordinates. In Hex they are the column and the row, from 0."""
    return (ord(cell[0]) - ord("a"), int(cell[1:]) - 1) if isinstance(cell, str) else cell


def state_repr(state: State) -> str:
    sides = GAMES[state.game].sides
    if state.to_move is not None:
        status = f"{sides[state.to_move]} to move"
    else:
        status = "drawn" if state.winner is None else f"{sides[state.winner]} won"
    return f"<{describe(state)}, {len(state.stones())} stones, {status}>"


def _restore(
    name: str, options: dict[str, int], stones: dict[Move, int], to_move: int, stones_left: int
) -> State:
    return new_game(name, **options).with_stones(stones, to_move, stones_left)


def reduce_state(state: State) -> tuple[Callable[..., State], tuple[Any, ...]]:
    """Lets states cross to other processes."""
    rules, stones, side = (state.game, state.options), state.stones(), state.to_move
    if side is None:  # a finished game hides whose turn it would be, yet its key depends on that
        side = int(_restore(*rules, stones, 0, state.stones_left).key != state.key)
    return _restore, (*rules, stones, side, state.stones_left)
