"""What a run has done so far, and how much of its minutes, steps or positions that has spent."""

import time

from hexzero.config.base import Natural, Settings
from hexzero.config.run import TrainConfig


class Counters(Settings, frozen=False):
    step: Natural = 0
    samples: Natural = 0
    games: Natural = 0
    positions: Natural = 0
    evaluations: int = 0
    stale_games: Natural = 0
    next_stream: Natural = 0
    seconds: float = 0
    core_seconds: float | None = 0  # None if an earlier release ran part of it on unknown cores
    measuring_seconds: float = 0
    measured_step: int = -1
    # Credit accrues at the rate of its own time, so a changed setting never reaches into the past.
    earned_samples: float = 0
    earned_measuring_seconds: float = 0


class Budget:
    """A position is spent once the learner has taken the samples that it earned.

    So a budget in positions gives the same number of steps, however far ahead self-play runs.
    """

    def __init__(self, config: TrainConfig, counters: Counters, began: float, cores: int) -> None:
        """`began` is this start's time, on the monotonic clock."""
        self._config, self._counters, self._cores = config, counters, cores
        self._origin = began - counters.seconds

    def _of_time(self) -> float:
        minutes = self._config.max_minutes
        return self._counters.seconds / (60 * minutes) if minutes else 0

    def _of_work(self, steps: float, positions: float) -> list[float]:
        limits = (steps, self._config.max_steps), (positions, self._config.max_positions)
        return [used / limit if limit else 1 for used, limit in limits if limit is not None]

    def _positions_learned(self) -> float:
        counters = self._counters
        owed = counters.earned_samples - counters.samples
        return round(counters.positions - owed / self._config.learner.reuse, 3)

    def share_at(self, steps: float, positions: float) -> float:
        """From 0 to 1, of whichever limit would then be nearest."""
        shares = self._of_work(steps, positions)
        if not (self._config.deterministic and shares):
            shares.append(self._of_time())
        return max(0, min(1, max(shares)))

    def share(self) -> float:
        return self.share_at(self._counters.step, self._positions_learned())

    def spent(self) -> bool:
        """Also brings the counters' clocks up to date."""
        counters, seconds = self._counters, time.monotonic() - self._origin
        if counters.core_seconds is not None:
            counters.core_seconds += self._cores * (seconds - counters.seconds)
        counters.seconds = seconds
        return self.share() >= 1 or self._of_time() >= 1
