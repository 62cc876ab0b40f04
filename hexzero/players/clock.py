"""How long a player thinks about each stone."""

import math
import threading
import time
from dataclasses import dataclass

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move
from hexzero.games.limits import MAX_SECONDS
from hexzero.players.base import BuiltInPlayer

FIRST_STONE_SHARE = 0.65  # of a two-stone turn's time; the second search inherits the first's tree
LEAST_SECONDS = 1e-4
USABLE_SHARE = 0.88  # of a game clock; the rest covers delays outside the search
CLOSE_CHOICE_FACTOR = 2


@dataclass(frozen=True)
class Allowance:
    """Seconds to think: `usual`, and up to `most` if the choice is then close."""

    usual: float
    most: float


@dataclass(frozen=True)
class GameClock:
    """`seconds` must last for `turns` turns, or if that is 0 for the game."""

    seconds: float
    turns: int = 0
    increment: float = 0

    def allowance(self, state: State) -> Allowance:
        # A game on a board fills about two thirds of what is empty, half of it with our stones.
        expected = min(25, max(8, state.legal_move_count() // 3))
        turns = min(self.turns or expected, expected)
        usable = USABLE_SHARE * self.seconds
        most = usable if turns == 1 else usable / 2
        usual = min(most, usable / turns + USABLE_SHARE * self.increment)
        return Allowance(usual, min(most, CLOSE_CHOICE_FACTOR * usual))

    def after(self, spent: float, turn_ended: bool) -> "GameClock":
        seconds = max(0, self.seconds - spent) + turn_ended * self.increment
        return GameClock(seconds, self.turns - (turn_ended and self.turns > 1), self.increment)


class TimedPlayer(BuiltInPlayer):
    """A player whose search can be timed and stopped. `seconds`, if above 0, limits each turn."""

    def __init__(self, seconds: float) -> None:
        self.seconds = self._own_seconds = seconds
        self._game_clock: GameClock | None = None
        self._stop: threading.Event | None = None
        # The position in the middle of its own turn, and what is left for the second stone.
        self._turn: tuple[int, Allowance] | None = None

    @property
    def timed(self) -> bool:
        return bool(self.seconds or self._game_clock)

    def set_clock(self, seconds: float) -> None:
        self.seconds = seconds or self._own_seconds

    def cap(self, seconds: float) -> None:
        """From now on a search by count also ends when its turn has taken `seconds`."""
        self.seconds = self._own_seconds = seconds

    def set_time_left(self, seconds: float | None, turns: int = 0, increment: float = 0) -> None:
        if seconds is not None and (math.isnan(seconds) or not (turns >= 0 and increment >= 0)):
            raise InputError(f"{seconds} s for {turns} turns, plus {increment} s, is not a clock")
        self._game_clock = None
        if seconds is not None:
            self._game_clock = GameClock(min(max(0, seconds), MAX_SECONDS), turns, increment)

    def set_stop(self, event: threading.Event | None) -> None:
        self._stop = event

    def _move(self, state: State, allowance: Allowance | None) -> Move:
        """Without an allowance, it searches to its usual count."""
        raise NotImplementedError

    def _turn_allowance(self, state: State) -> Allowance:
        if self._turn is not None and self._turn[0] == state.key:
            return self._turn[1]
        if self._game_clock is None:
            return Allowance(self.seconds, self.seconds)
        free, cap = self._game_clock.allowance(state), self.seconds or math.inf
        return Allowance(min(free.usual, cap), min(free.most, cap))

    def choose(self, state: State) -> Move:
        if not self.timed:
            return self._move(state, None)
        began, turn = time.monotonic(), self._turn_allowance(state)
        share = FIRST_STONE_SHARE if state.stones_left > 1 else 1
        stone = (max(LEAST_SECONDS, share * seconds) for seconds in (turn.usual, turn.most))
        move = self._move(state, Allowance(*stone))
        spent, self._turn = time.monotonic() - began, None
        if state.stones_left > 1:
            after, most = state.copy(), turn.most - spent
            after.play(move)
            usual = max(turn.usual - spent, (1 - share) * turn.usual)
            self._turn = after.key, Allowance(min(usual, most), most)
        if self._game_clock is not None:
            self._game_clock = self._game_clock.after(spent, state.stones_left == 1)
        return move
