"""The chances along a line, and its mistakes.

Every search is counted, seeded and on its own, so a line always gets the same review.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hexzero._core import State
from hexzero.evaluation.analysis import BLUNDER, MISTAKE, Step
from hexzero.games import Move, mover, traits
from hexzero.games.mcts import SearchResult

QUICK, DEEP = 16, 256  # simulations
FULL_SEARCH_CELLS = 169  # a larger position gets proportionally fewer
CELLS_A_STONE = 3  # of an unbounded board
MAX_REMEMBERED = 100_000


@dataclass(frozen=True)
class Look:
    value: float  # for the first player
    best: Move | None


@dataclass(frozen=True)
class Mistake:
    ply: int
    side: int
    before: float  # these two for that side
    after: float
    better: Move


@dataclass
class Review:
    values: list[float | None]  # the first player's, in each position
    mistakes: list[Mistake] = field(default_factory=list)
    settled: bool = False


class Reviewer:
    """`search` takes a network's name, a position and a count of simulations."""

    def __init__(self, search: Callable[[str, State, int], SearchResult]) -> None:
        self._search = search
        self._looks: dict[tuple[str, int, int], Look] = {}

    def _look(self, network: str, state: State, simulations: int, deadline: float) -> Look:
        if state.is_terminal:
            return Look(Step(state, None, None).value_for(0), None)
        key = network, state.key, simulations
        if look := self._looks.get(key):
            return look
        if time.monotonic() > deadline:
            raise TimeoutError
        board = traits(state).board
        cells = board.size**2 if board else CELLS_A_STONE * len(state.stones())
        share = simulations * FULL_SEARCH_CELLS // max(cells, FULL_SEARCH_CELLS)
        result = self._search(network, state, max(2, share))
        if len(self._looks) >= MAX_REMEMBERED:
            self._looks.clear()
        look = self._looks[key] = Look(Step(state, result, None).value_for(0), result.move)
        return look

    def review(
        self, network: str, states: Sequence[State], moves: Sequence[Move | None], seconds: float
    ) -> Review:
        """Starts no search after `seconds`. The next call goes on from there, until it is settled.

        `moves` lead from each position to the next, and are None where more changed than a move.
        Where the value jumps, both positions get a deep look. A rise counts too: it shows that
        the position before was misjudged, and with it the move that led there.
        """
        deadline = time.monotonic() + seconds
        looks: list[Look] = []
        deep: set[int] = set()
        found: dict[int, Mistake] = {}
        settled = False
        try:
            for state in states:
                looks.append(self._look(network, state, QUICK, deadline))
            ply = 0
            while ply < len(moves):
                side, best = mover(states[ply]) if moves[ply] else 0, looks[ply].best
                before, after = (look.value * (1 - 2 * side) for look in looks[ply : ply + 2])
                if moves[ply] is None or abs(before - after) < MISTAKE:
                    ply += 1
                elif shallow := {ply, ply + 1} - deep:
                    for index in shallow:
                        looks[index] = self._look(network, states[index], DEEP, deadline)
                        deep.add(index)
                    ply = max(0, ply - 1)  # that move's loss has changed too
                else:
                    if before - after >= BLUNDER and best is not None and best != moves[ply]:
                        found[ply] = Mistake(ply, side, before, after, best)
                    ply += 1
            settled = True
        except TimeoutError:
            pass
        values = [look.value for look in looks] + [None] * (len(states) - len(looks))
        return Review(values, sorted(found.values(), key=lambda each: each.ply), settled)
