"""The native bots."""

import math
import random
import threading
from collections.abc import Sequence

from hexzero._core import State, heuristic_move, random_move, uct_search
from hexzero.base.errors import InputError
from hexzero.games import Move
from hexzero.games.limits import MAX_SECONDS, Limits
from hexzero.games.mcts import Report, SearchResult
from hexzero.players.base import BuiltInPlayer, require_board
from hexzero.players.clock import Allowance, TimedPlayer

OWN_MEMORY = 800 << 20  # for each thread of `uct`, with no Limits. Less would weaken `uct:3s`
FIRST_REPORT_SECONDS = 0.25
MAX_PLAYOUTS = 2_000_000_000
SIMPLE_BOTS = {"random": random_move, "heuristic": heuristic_move}


class SimpleBot(BuiltInPlayer):
    def __init__(self, name: str, seed: int = 0) -> None:
        self.name = name
        self._random = random.Random(seed)

    def choose(self, state: State) -> Move:
        return SIMPLE_BOTS[self.name](state, self._random.getrandbits(64))


class UctBot(TimedPlayer):
    """Limited by `playouts`, and by `seconds` a move if that is above 0."""

    analyzes = True

    def __init__(
        self, playouts: int = MAX_PLAYOUTS, seconds: float = 0, threads: int = 1, seed: int = 0
    ) -> None:
        if not 1 <= playouts <= MAX_PLAYOUTS:
            raise InputError(f"uct needs 1 to {MAX_PLAYOUTS} playouts, not {playouts}")
        self.name = f"uct:{seconds:g}s" if seconds else f"uct:{playouts}"
        super().__init__(seconds)
        self.playouts, self.threads = playouts, threads
        self._random = random.Random(seed)

    def check_game(self, state: State) -> None:
        require_board(self.name, state)

    def _search(
        self,
        state: State,
        playouts: int,
        seconds: float,
        stop: threading.Event | None,
        memory: int | None = None,
    ) -> SearchResult:
        """The policy is the share of visits, and only the chosen move has a value."""
        seed = self._random.getrandbits(64)
        memory = memory or OWN_MEMORY * self.threads
        found = uct_search(state, playouts, seconds, self.threads, seed, stop, memory)
        (move, value, moves, visits), total = found, sum(found[3])
        shares = [count / total for count in visits]
        q = [value if each == move else math.nan for each in moves]
        return SearchResult(move, moves, visits, shares, shares, q, value, None, total, [move])

    def search(self, state: State) -> SearchResult:
        return self._search(state, self.playouts, self.seconds, self._stop)

    def _move(self, state: State, allowance: Allowance | None) -> Move:
        seconds = allowance.usual if allowance else 0
        return self._search(state, self.playouts, seconds, self._stop).move

    @property
    def limits(self) -> Limits:
        return Limits(self.playouts, self.seconds or None)

    def think(self, state: State, limits: Limits, report: Report | None = None) -> SearchResult:
        if report is not None and limits.simulations is None:
            return self._think_aloud(state, limits, report)
        playouts = MAX_PLAYOUTS if limits.simulations is None else max(1, limits.simulations)
        return self._search(state, playouts, limits.seconds or 0, limits.stop, limits.memory)

    def _think_aloud(self, state: State, limits: Limits, report: Report) -> SearchResult:
        """UCT keeps no tree, so it reports on searches that are each twice as long as the last."""
        left, seconds, best = limits.seconds or MAX_SECONDS, FIRST_REPORT_SECONDS, None
        while True:
            seconds = left if left < 3 * seconds else seconds
            result = self._search(state, MAX_PLAYOUTS, seconds, limits.stop, limits.memory)
            best = best if best and best.simulations > result.simulations else result
            left, seconds = left - seconds, 2 * seconds
            if left <= 0 or limits.stop.is_set():
                return best
            report(best)

    def analyze(self, states: Sequence[State]) -> list[SearchResult]:
        return [self.search(state) for state in states]
