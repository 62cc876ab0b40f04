"""What a player is."""

import threading
from collections.abc import Sequence
from typing import Protocol, Self

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, traits
from hexzero.games.limits import Limits
from hexzero.games.mcts import Report, SearchResult

# A player may answer this in place of a move.
RESIGN = "resign"


class Player(Protocol):
    def choose(self, state: State) -> Move: ...


class BuiltInPlayer:
    """The players that `load_player` returns. Use one in a `with` block, or close it."""

    name: str
    # The game it was made for, if it knows one.
    start: State | None = None
    # Whether it may be given positions from several games in turn.
    interleaves = True
    # Whether it has analyze() and think().
    analyzes = False

    def choose(self, state: State) -> Move:
        raise NotImplementedError

    def choose_many(self, states: Sequence[State]) -> list[Move]:
        return [self.choose(state) for state in states]

    def analyze(self, states: Sequence[State]) -> list[SearchResult]:
        raise NotImplementedError

    @property
    def limits(self) -> Limits:
        """Those of its own analyze(), with a fresh stop flag."""
        return Limits()

    def think(self, state: State, limits: Limits, report: Report | None = None) -> SearchResult:
        """Searches one position, and meanwhile calls `report` with what it has so far.

        It gives a result however soon `limits.stop` is set.
        """
        raise InputError(f"{self.name} cannot analyse positions")

    def set_time_left(self, seconds: float | None, turns: int = 0, increment: float = 0) -> None:
        """Gives its game clock before a turn, which it then manages. None stops that.

        `seconds` must last for `turns` turns, or if that is 0 for the game, and each turn adds
        `increment`. A limit from set_clock() still holds.
        """

    def set_clock(self, seconds: float) -> None:
        """Limits each later turn to `seconds`, if its thinking can be timed. 0 lifts the limit."""

    def set_stop(self, event: threading.Event | None) -> None:
        """While `event` is set, choose() and analyze() answer at once, if they can be stopped."""

    def check_game(self, state: State) -> None:
        """Raises InputError if it cannot play this game."""

    def close(self) -> None:
        """Ends any process or connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<player {self.name}>"


def require_board(name: str, state: State) -> None:
    if traits(state).board is None:
        raise InputError(f"{name} plays Hex and Quadrant Hex, not {state.game}")
