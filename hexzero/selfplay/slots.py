"""When each of a pool's games starts, and which weights it is played with.

A pool with n slots plays game k in slot k % n, and a slot starts a game as soon as its last ends.
"""

import numpy as np
from numpy.typing import NDArray

from hexzero._core import SelfPlayPool

NO_LIMIT = (1 << 63) - 1


class Stagger:
    """Opens a pool's slots evenly over `batches` batches, which should be about one game long.

    Games that all start together also end together: the learner waits for them, and then gets more
    positions at once than its window holds.
    """

    AT_ONCE = 64  # this many are too few to matter

    def __init__(self, pool: SelfPlayPool, slots: int, batches: int) -> None:
        self._pool, self._slots, self._batches = pool, slots, batches
        self._done = 0
        self.open = 0
        self.advance(0)

    def advance(self, batches: int = 1) -> None:
        if self.open == self._slots:
            return
        self._done += batches
        later = (self._slots - self.AT_ONCE) * self._done // self._batches
        self.open = min(self._slots, self.AT_ONCE + max(0, later))
        self._pool.set_game_limit(self.open if self.open < self._slots else NO_LIMIT)

    def finish(self) -> None:
        self.advance(self._batches)


class WeightLog:
    """Gives each game the mean learner step of the weights that were in use while it lasted."""

    def __init__(self, slots: int) -> None:
        # For each slot's current game: batches so far, and the sum of their weights' steps.
        self._batches, self._steps = np.zeros(slots), np.zeros(slots)
        self._waiting = np.zeros(slots, dtype=bool)  # for the stagger to end

    def stamp(
        self, step: int, batches: int, open_slots: int, finished: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        """Notes some batches with the weights of `step`, in which games `finished` (rising)."""
        count = len(self._batches)
        if open_slots == count:
            self._waiting[:] = False
        playing = (np.arange(count) < open_slots) & ~self._waiting
        self._batches[playing] += batches
        self._steps[playing] += batches * step
        stamps = np.full(len(finished), step, dtype=np.int64)
        for game, slot in enumerate(finished % count):
            if self._batches[slot]:
                stamps[game] = round(self._steps[slot] / self._batches[slot])
            self._batches[slot] = self._steps[slot] = 0
            self._waiting[slot] = open_slots < count
        return stamps
