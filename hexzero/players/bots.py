"""The native bots."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from hexzero import _core
from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import Move
from hexzero.limits import Limits
from hexzero.mcts import Report, SearchResult
from hexzero.players.base import BuiltInPlayer, require_board

MAX_PLAYOUTS = 2_000_000_000
SIMPLE_BOTS = {"random": _core.random_move, "heuristic": _core.heuristic_move}


class SimpleBot(BuiltInPlayer):
    def __init__(self, name: str, seed: int = 0) -> None:
        self.name = name
        self._random = random.Random(seed)

    def choose(self, state: State) -> Move:
        return SIMPLE_BOTS[self.name](state, self._random.getrandbits(64))


@dataclass(frozen=True)
class UctResult:
    move: Move
    value: float  # the move's mean playout result for the mover, -1 to 1
    moves: list[Move]
    visits: list[int]


class UctBot(BuiltInPlayer):
    """Limited by `playouts`, or by `seconds` a move if that is above 0."""

    analyzes = True

    def __init__(
        self, playouts: int = MAX_PLAYOUTS, seconds: float = 0, threads: int = 1, seed: int = 0
    ) -> None:
        if not 1 <= playouts <= MAX_PLAYOUTS:
            raise InputError(f"uct needs 1 to {MAX_PLAYOUTS} playouts, not {playouts}")
        self.name = f"uct:{seconds:g}s" if seconds else f"uct:{playouts}"
        self.playouts, self.seconds, self.threads = playouts, seconds, threads
        self._own_seconds = seconds
        self._random = random.Random(seed)

    def check_game(self, state: State) -> None:
        require_board(self.name, state)

    def search(self, state: State) -> UctResult:
        seed = self._random.getrandbits(64)
        return UctResult(*_core.uct_search(state, self.playouts, self.seconds, self.threads, seed))

    def set_clock(self, seconds: float) -> None:
        self.seconds = seconds or self._own_seconds

    def choose(self, state: State) -> Move:
        return self.search(state).move

    @property
    def limits(self) -> Limits:
        return Limits(self.playouts, self.seconds or None)

    def think(self, state: State, limits: Limits, report: Report | None = None) -> SearchResult:
        playouts = MAX_PLAYOUTS if limits.simulations is None else max(1, limits.simulations)
        seconds = limits.seconds or float(limits.simulations is None)
        bot = UctBot(playouts, seconds, self.threads, self._random.getrandbits(64))
        return bot.analyze([state])[0]

    def analyze(self, states: Sequence[State]) -> list[SearchResult]:
        """Its policy is its share of visits, and only the chosen move has a value."""
        results = []
        for found in map(self.search, states):
            total = sum(found.visits)
            shares = [visits / total for visits in found.visits]
            q = [found.value if move == found.move else math.nan for move in found.moves]
            results.append(
                SearchResult(
                    found.move,
                    found.moves,
                    found.visits,
                    shares,
                    shares,
                    q,
                    found.value,
                    None,
                    total,
                    [found.move],
                )
            )
        return results
