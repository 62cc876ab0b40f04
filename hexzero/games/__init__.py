"""The games by name, and what each has. native/games/registry.hpp lists them."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from hexzero._core import State, describe_games, start_of
from hexzero.base.errors import InputError
from hexzero.games.declaration import GameInfo, Traits, declared_traits
from hexzero.games.moves import Move

# The largest `max_moves`, for games that have no limit of their own.
UNLIMITED_MOVES = 1_000_000

GAMES = {name: GameInfo(**listing) for name, listing in describe_games().items()}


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
    """The starting position of a game, such as `hex`, `quadhex` or `hexo`."""
    defaults = game_info(name).defaults
    for key, value in options.items():
        if key not in defaults:
            raise InputError(f"{name} has no option {key!r}: it has {', '.join(defaults)}")
        options[key] = _option(key, value, defaults[key])
    try:
        return start_of(name, options)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


@lru_cache(maxsize=256)
def _traits(name: str, **options: int) -> Traits:
    return declared_traits(new_game(name, **options))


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


def nearby_moves(state: State) -> list[Move]:
    """The moves that are worth drawing at random: on an unbounded grid, those near a stone."""
    has_region = "tactical" in traits(state).encoders
    return state.encode("tactical")["moves"] if has_region else state.legal_moves()


def state_repr(state: State) -> str:
    sides = GAMES[state.game].sides
    if state.to_move is not None:
        status = f"{sides[state.to_move]} to move"
    else:
        status = "drawn" if state.winner is None else f"{sides[state.winner]} won"
    return f"<{describe(state)}, {len(state.stones())} stones, {status}>"


# Pickled states name this function, so it can never move.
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
