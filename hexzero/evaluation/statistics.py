"""Intervals and tests for matches whose games come in pairs that share an opening."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hexzero.base.errors import InputError

Z95 = 1.959964
ELO_PER_LOGIT = 400 / math.log(10)

# One opening's games, each as the first player's points: 1, 0.5 or 0. A fault leaves one or none,
# and an opening that is played again has more than two.
Pairs = Sequence[Sequence[float]]


def expected_score(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOGIT))


def pair_size(pairs: Pairs) -> int:
    return max(2, *map(len, pairs))


def _moments(pairs: Pairs) -> tuple[float, int, float]:
    """The score, the games, and how many independent games they are worth.

    The variance is measured between pairs. It is drawn towards that of one won and one lost pair,
    so that a run of identical pairs does not claim certainty.
    """
    games = sum(map(len, pairs))
    score = sum(map(sum, pairs)) / games
    size = pair_size(pairs)
    padded = [*pairs, [1.0] * size, [0.0] * size]
    centre = (score * games + size) / (games + 2 * size)
    scatter = sum((sum(pair) - centre * len(pair)) ** 2 for pair in padded)
    return score, games, games * (games + 2 * size) * centre * (1 - centre) / scatter


def score_interval(pairs: Pairs) -> tuple[float, float]:
    """The 95% Wilson interval, on the number of independent games that the pairs are worth."""
    if not any(pairs):
        return 0.0, 1.0
    score, _, worth = _moments(pairs)
    pull = Z95**2 / worth
    half = math.sqrt(pull * (score * (1 - score) + pull / 4))
    low, high = (score + pull / 2 - half) / (1 + pull), (score + pull / 2 + half) / (1 + pull)
    return max(0.0, min(low, score)), min(1.0, max(high, score))


@dataclass(frozen=True)
class Sprt:
    """A sequential test of "the lead is elo1" against "it is elo0", erring 5% of times each way."""

    elo0: float
    elo1: float

    BOUND = math.log(0.95 / 0.05)

    def __post_init__(self) -> None:
        if not -2000 <= self.elo0 < self.elo1 <= 2000:
            raise InputError("an SPRT needs two Elo figures from -2000 to 2000, the lower first")

    def log_likelihood_ratio(self, pairs: Pairs) -> float:
        if not any(pairs):
            return 0.0
        score, _, worth = _moments(pairs)
        low, high = expected_score(self.elo0), expected_score(self.elo1)
        return worth * (
            score * math.log(high / low) + (1 - score) * math.log((1 - high) / (1 - low))
        )

    def decision(self, pairs: Pairs) -> Literal["elo0", "elo1"] | None:
        ratio = self.log_likelihood_ratio(pairs)
        return "elo1" if ratio >= self.BOUND else "elo0" if ratio <= -self.BOUND else None
