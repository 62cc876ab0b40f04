"""Bradley-Terry ratings on the Elo scale."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hexzero.base.errors import InputError
from hexzero.evaluation.statistics import ELO_PER_LOGIT, Z95, Pairs, pair_size

Vector = NDArray[np.float64]
Matchup = tuple[str, str, Pairs]

# Each player has about this many drawn games added, shared among its opponents. It keeps a perfect
# score finite, and is too little to move any other rating much.
PRIOR_GAMES = 0.5


@dataclass(frozen=True)
class Rating:
    name: str
    elo: float
    interval: tuple[float, float]
    games: int
    score: float
    # Set where no game limits the rating on one side, so that only the prior keeps it finite.
    bound: Literal["at least", "at most"] | None


class _Likelihood:
    """Strengths are in logits, and player 0 is the anchor."""

    def __init__(self, names: list[str], matchups: Sequence[Matchup]) -> None:
        self.design = np.zeros((len(matchups), len(names)))
        for row, (first, second, _) in zip(self.design, matchups, strict=True):
            row[names.index(first)], row[names.index(second)] = 1, -1
        self.pairs = [pairs for *_, pairs in matchups]
        self.real_games = np.array([sum(map(len, pairs)) for pairs in self.pairs], dtype=float)
        self.real_points = np.array([sum(map(sum, pairs)) for pairs in self.pairs], dtype=float)
        meets = np.abs(self.design)
        self.prior = PRIOR_GAMES * (meets / np.maximum(meets.sum(0), 1)).mean(1) * len(names) / 2
        self.games, self.points = self.real_games + self.prior, self.real_points + self.prior / 2

    def log(self, strengths: Vector) -> float:
        lead = self.design @ strengths
        return float(self.points @ lead - self.games @ np.logaddexp(0, lead))

    def expected(self, strengths: Vector) -> Vector:
        return 0.5 + 0.5 * np.tanh(self.design @ strengths / 2)

    def information(self, strengths: Vector) -> Vector:
        p = self.expected(strengths)
        return (self.design.T * (self.games * p * (1 - p) + 1e-12)) @ self.design

    def maximise(self, strengths: Vector, free: list[int]) -> Vector:
        """Damped Newton steps in the `free` strengths."""
        for _ in range(100 if free else 0):
            slope = self.design.T @ (self.points - self.games * self.expected(strengths))
            step = np.zeros_like(strengths)
            step[free] = np.linalg.solve(
                self.information(strengths)[np.ix_(free, free)], slope[free]
            )
            if slope @ step < 1e-9:
                break
            step /= max(1.0, np.abs(step).max() / 2)
            while self.log(strengths + step) < self.log(strengths) and np.abs(step).max() > 1e-9:
                step /= 2
            strengths = strengths + step
        return strengths

    def dispersion(self, strengths: Vector) -> Vector:
        """Each strength's variance between pairs, over what independent games would give."""
        scatter = []
        for pairs, p in zip(self.pairs, self.expected(strengths), strict=True):
            games, spread = sum(map(len, pairs)), p * (1 - p)
            seen = sum((sum(pair) - p * len(pair)) ** 2 for pair in pairs)
            # Until there are upsets to measure it by, take a pair to be one game's evidence.
            size = pair_size(pairs)
            scatter.append((seen + size**2 / 2) / (games * spread + size / 2) * spread)
        inverse = np.linalg.inv(self.information(strengths)[1:, 1:])
        meat = (self.design.T * (self.games * np.array(scatter) + 1e-12)) @ self.design
        return np.concatenate([[1], np.diag(inverse @ meat[1:, 1:] @ inverse) / np.diag(inverse)])

    def profile_limit(self, best: Vector, player: int, drop: float, direction: int) -> float:
        """Where the likelihood, with everyone else refitted, has fallen by `drop`."""
        free = [i for i in range(1, len(best)) if i != player]
        column = np.linalg.inv(self.information(best)[1:, 1:])[:, player - 1]
        drift = np.concatenate([[0], column / column[player - 1]])
        shift = np.sqrt(2 * drop * column[player - 1])
        for _ in range(30):  # Newton's method, which a convex fall makes safe
            moved = self.maximise(best + direction * shift * drift, free)
            excess = self.log(best) - self.log(moved) - drop
            slope = self.design[:, player] @ (self.points - self.games * self.expected(moved))
            if abs(excess) < 1e-3:
                break
            shift -= excess / max(abs(slope), 1e-9)
        return float(best[player] + direction * shift)

    def reachable(self, sign: int) -> set[int]:
        """Who is tied to the anchor by a chain of points taken: from it (1), by it (-1), or any."""
        first, second = self.design.argmax(1), self.design.argmin(1)
        scored, conceded = self.real_points > 0, self.real_points < self.real_games
        links = [*zip(first[scored], second[scored], strict=True)]
        links += zip(second[conceded], first[conceded], strict=True)
        links = links * (sign <= 0) + [(b, a) for a, b in links] * (sign >= 0)
        found = {0}
        while more := {int(b) for a, b in links if a in found} - found:
            found |= more
        return found


def most_telling(
    names: Sequence[str], matchups: Sequence[Matchup], count: int
) -> list[tuple[str, str]]:
    """Up to `count` pairs that have not met, with no player in two, whose games would say most.

    A game says most where its result is open and the difference of the ratings is least known.
    """
    model = _Likelihood(list(names), [matchup for matchup in matchups if any(matchup[2])])
    # Faults may have left a player tied to nobody, and it is then the least known of all.
    tied = sorted(model.reachable(0))
    best = model.maximise(np.zeros(len(names)), tied[1:])
    covariance = np.linalg.inv(model.information(best) + 1e-3 * np.eye(len(names)))
    variance = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    gain = variance * (1 - np.tanh((best[:, None] - best) / 2) ** 2)
    met = {frozenset(matchup[:2]) for matchup in matchups}
    chosen: list[tuple[str, str]] = []
    busy: set[str] = set()
    for i, j in sorted(itertools.combinations(range(len(names)), 2), key=lambda ij: -gain[ij]):
        pair = names[i], names[j]
        if len(chosen) < count and busy.isdisjoint(pair) and frozenset(pair) not in met:
            chosen.append(pair)
            busy.update(pair)
    return chosen


def fit_ratings(
    matchups: Sequence[Matchup], anchor: str, intervals: Sequence[str] | None = None
) -> list[Rating]:
    """Strongest first, with `anchor` at 0.

    Intervals are 95%, by profile likelihood. `intervals` names the only players that need one.
    """
    names = list(dict.fromkeys([anchor, *(name for a, b, _ in matchups for name in (a, b))]))
    model = _Likelihood(names, [matchup for matchup in matchups if any(matchup[2])])
    if missing := set(range(len(names))) - model.reachable(0):
        raise InputError(f"no finished game ties {names[min(missing)]} to the anchor {anchor}")
    best = model.maximise(np.zeros(len(names)), list(range(1, len(names))))
    dispersion = model.dispersion(best)
    has_floor, has_ceiling = model.reachable(1), model.reachable(-1)
    ratings = []
    for i, name in enumerate(names):
        low = high = float(best[i])
        if i and (intervals is None or name in intervals):
            low, high = (
                model.profile_limit(best, i, Z95**2 / 2 * dispersion[i], d) for d in (-1, 1)
            )
        side = model.design[:, i]
        games = np.abs(side) @ model.real_games
        points = side @ model.real_points + (side < 0) @ model.real_games
        one_sided = (i in has_floor) != (i in has_ceiling)
        ratings.append(
            Rating(
                name,
                float(best[i] * ELO_PER_LOGIT),
                (low * ELO_PER_LOGIT, high * ELO_PER_LOGIT),
                int(games),
                float(points / games),
                ("at least" if i in has_floor else "at most") if one_sided else None,
            )
        )
    return sorted(ratings, key=lambda rating: -rating.elo)
