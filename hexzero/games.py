"""The games by name, and moves as text."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hexzero import _core
from hexzero._core import State
from hexzero.errors import InputError

Move = str | tuple[int, int]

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


_UCT_LADDER = ("uct:1000", "uct:10000")

GAMES = {
    "hex": GameInfo(
        "Hex",
        ("Black", "White"),
        {"size": 11, "swap": False},
        partial(_core.new_hex, quadrants=False),
        _UCT_LADDER,
    ),
    "quadhex": GameInfo(
        "Quadrant Hex",
        ("Vert", "Horz"),
        {"size": 10, "swap": True},
        partial(_core.new_hex, quadrants=True),
        _UCT_LADDER,
    ),
    "hexo": GameInfo(
        "HeXO",
        ("X", "O"),
        {"win_length": 6, "placement_radius": 8, "max_moves": 200},
        _core.new_hexo,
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


def mover(state: State) -> int:
    """`state.to_move`, for a game that must not be over."""
    if state.to_move is None:
        raise InputError("the game is over")
    return state.to_move


def describe(state: State) -> str:
    """The game and its options, in words."""
    options = state.options
    title = GAMES[state.game].title
    if "size" in options:
        return f"{title} {options['size']}x{options['size']}{' with swap' * options['swap']}"
    return f"{title} ({options['win_length']} in a row, radius {options['placement_radius']})"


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
    fields = state.game, state.options, state.stones(), state.to_move or 0, state.stones_left
    return _restore, fields
