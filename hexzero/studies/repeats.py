"""Intervals for settings that were each run with a few seeds. The run is the unit, not the game."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean

import numpy as np

from hexzero.evaluation.statistics import Z95


@cache
def student_95(freedom: int) -> float:
    """The t that Student's distribution exceeds, in either direction, 5% of times."""
    # With t = sqrt(freedom) tan(angle), the density is cos(angle) ** (freedom - 1).
    edges = np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, edges[1:]))


class Repeats:
    """One-way analysis of variance: runs are taken to scatter equally in every group."""

    def __init__(self, groups: Sequence[Sequence[float]], least_variance: float) -> None:
        """`least_variance` is what the luck of the games alone gives a run's figure."""
        self.means = [fmean(group) for group in groups]
        self._counts = [len(group) for group in groups]
        self.freedom = sum(self._counts) - len(groups)
        scatter = sum((x - m) ** 2 for g, m in zip(groups, self.means, strict=True) for x in g)
        self._reach = Z95 * math.sqrt(least_variance)
        if self.freedom:
            seen = student_95(self.freedom) * math.sqrt(scatter / self.freedom)
            self._reach = max(self._reach, seen)  # a few runs may agree by chance

    def interval(self, group: int) -> tuple[float, float]:
        half = self._reach / math.sqrt(self._counts[group])
        return self.means[group] - half, self.means[group] + half

    def lead(self, first: int, second: int) -> tuple[float, float]:
        """The interval of the first's mean less the second's."""
        half = self._reach * math.sqrt(1 / self._counts[first] + 1 / self._counts[second])
        centre = self.means[first] - self.means[second]
        return centre - half, centre + half

    def winner(self) -> int | None:
        """The group that is clearly above every other. Without repeats, none can be."""
        best = self.means.index(max(self.means))
        leads = [self.lead(best, other)[0] for other in range(len(self.means)) if other != best]
        return best if self.freedom and leads and min(leads) > 0 else None
