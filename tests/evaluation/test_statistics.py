"""Intervals and tests, on simulated games whose true strengths are known."""

import itertools
import math

import numpy as np
import pytest

from hexzero.evaluation.ratings import fit_ratings
from hexzero.evaluation.statistics import Sprt, expected_score, score_interval


def simulate(rng, chance, pairs, pairing):
    """Both games of a pair have `chance`. Openings that decide a game make them opposite."""
    first = rng.random(pairs)
    linked = {"independent": rng.random(pairs), "opposite": 1 - first, "same": first}[pairing]
    second = np.where(rng.random(pairs) < 0.6, linked, rng.random(pairs))
    return (np.stack([first, second], axis=1) < chance).astype(float).tolist()


PAIRINGS = ["independent", "opposite", "same"]


@pytest.mark.parametrize("pairing", PAIRINGS)
@pytest.mark.parametrize("chance", [0.5, 0.7, 0.93])
def test_match_intervals_cover(chance, pairing):
    rng = np.random.default_rng(0)
    intervals = [score_interval(simulate(rng, chance, 100, pairing)) for _ in range(1000)]
    assert 0.93 <= np.mean([low <= chance <= high for low, high in intervals]) <= 0.98


def test_match_intervals_at_the_extremes():
    low, high = score_interval([[1, 1]] * 100)
    assert (
        low == pytest.approx(100 / (100 + 1.96**2), abs=1e-3) and high == 1
    )  # Wilson on 100 pairs
    low, high = score_interval([[1, 0]] * 100)
    assert 0.47 < low < 0.5 < high < 0.53
    assert score_interval([]) == (0, 1)


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_rating_intervals_cover(pairing):
    rng, truth = np.random.default_rng(1), {"a": 0, "b": -250, "c": 120, "d": 450}
    covered = []
    for _ in range(200):
        matchups = [
            (a, b, simulate(rng, expected_score(truth[a] - truth[b]), 30, pairing))
            for a, b in itertools.combinations(truth, 2)
        ]
        ratings = [rating for rating in fit_ratings(matchups, "a") if rating.name != "a"]
        covered += [r.interval[0] <= truth[r.name] <= r.interval[1] for r in ratings]
    assert 0.925 <= np.mean(covered) <= 0.98


def test_a_three_to_one_score_is_191_elo():
    best, anchor = fit_ratings([("new", "old", [[1, 1], [1, 0]] * 500)], "old")
    assert (best.elo, anchor.elo) == (pytest.approx(400 * math.log10(3), abs=0.5), 0)
    assert (best.score, anchor.score, best.games, best.bound) == (0.75, 0.25, 2000, None)


def test_perfect_scores_are_finite_and_marked():
    top, _, bottom = fit_ratings([("a", "b", [[1, 1]] * 20), ("b", "c", [[1, 1]] * 20)], "b")
    assert (top.bound, bottom.bound) == ("at least", "at most")
    assert 200 < top.interval[0] < top.elo < top.interval[1] < math.inf
    with pytest.raises(ValueError, match="no finished game ties c"):
        fit_ratings([("a", "b", [[1, 0]]), ("b", "c", [])], "a")


@pytest.mark.parametrize(("elo", "right"), [(0, "elo0"), (100, "elo1")])
def test_the_sprt_errs_about_as_often_as_it_says(elo, right):
    rng, test, verdicts = np.random.default_rng(2), Sprt(0, 100), []
    for _ in range(300):
        pairs = []
        while not test.decision(pairs):
            pairs += simulate(rng, expected_score(elo), 4, "opposite")
        verdicts.append(test.decision(pairs))
    assert verdicts.count(right) >= 0.93 * 300
