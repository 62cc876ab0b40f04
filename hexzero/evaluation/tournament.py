"""Round robins, and a picture of their ratings."""

import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.base.seeds import derive_seed
from hexzero.evaluation.arena import MatchResult, play_match
from hexzero.evaluation.ratings import Matchup, Rating, fit_ratings, most_telling
from hexzero.evaluation.scoring import Progress
from hexzero.players.base import Player

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def expand_runs(specs: Sequence[str], count: int) -> list[str]:
    """Replaces each run directory with up to `count` of its checkpoints, the newest among them."""
    expanded = []
    for spec in specs:
        paths = []
        if os.path.isdir(spec):  # noqa: PTH112  (Path.is_dir raises on a long htp: command)
            from hexzero.nn.checkpoint import run_checkpoints

            paths = run_checkpoints(Path(spec))
        picks = {round((len(paths) - 1) * (1 - i / max(count - 1, 1))) for i in range(count)}
        expanded += [str(paths[i]) for i in sorted(picks)] if paths else [spec]
    return expanded


def play_pairs(
    players: Mapping[str, Player],
    start: State,
    games: int,
    seed: int = 0,
    *,
    opponents: int | None = None,
    progress: Progress = lambda played, total: None,
    **match_options: Any,
) -> list[MatchResult]:
    """A match between each two players, or as many as give each `opponents` on average.

    In that case each first plays the next in order, which ties them all together, and the results
    so far choose each further round. Every match has its own seed, so that they are independent.
    """
    if opponents is not None and opponents < 2:
        raise InputError(f"opponents must be at least 2, not {opponents}")
    names = list(players)
    total = len(names) * (len(names) - 1) // 2
    if opponents is None or opponents >= len(names) - 1:
        pairs = list(itertools.combinations(names, 2))
    else:
        pairs, total = list(itertools.pairwise(names)), len(names) * opponents // 2
    matches: list[MatchResult] = []
    progress(0, total * games)
    while pairs:
        for a, b in pairs:
            own_seed = derive_seed(seed, len(matches))
            match = play_match(players[a], players[b], start, games, own_seed, **match_options)
            match.names = a, b
            matches.append(match)
            progress(len(matches) * games, total * games)
        left = total - len(matches)
        pairs = most_telling(names, _matchups(matches), left) if left else []
    return matches


def _matchups(matches: Sequence[MatchResult]) -> list[Matchup]:
    return [(*match.names, match.pairs) for match in matches]


def round_robin(
    players: Mapping[str, Player],
    anchor: str,
    start: State,
    games: int = 40,
    seed: int = 0,
    **options: Any,
) -> tuple[list[Rating], list[MatchResult]]:
    """The ratings from `play_pairs`, which takes the `options`, and its matches."""
    matches = play_pairs(players, start, games, seed, **options)
    return fit_ratings(_matchups(matches), anchor), matches


def plot_intervals(
    names: Sequence[str], points: Sequence[tuple[float, tuple[float, float], str]], title: str
) -> "Figure":
    """A row for each name, from the top, with its point's value, interval and marker."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.4 + 0.45 * len(names)), layout="constrained")
    axes = figure.subplots()
    for row, (value, interval, marker) in enumerate(points):
        axes.plot(interval, (row, row), color="#2f7fc1")
        axes.plot(value, row, marker, color="#2f7fc1")
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlabel(title, parse_math=False)
    axes.grid(axis="x", alpha=0.3)
    return figure


def plot_ratings(ratings: Sequence[Rating], anchor: str) -> "Figure":
    markers = {"at least": ">", "at most": "<", None: "o"}
    names = [r.name.replace("/checkpoints/", " ").removesuffix(".safetensors") for r in ratings]
    return plot_intervals(
        [name[-48:] for name in names],
        [(rating.elo, rating.interval, markers[rating.bound]) for rating in ratings],
        f"Elo above {anchor}, with 95% intervals",
    )
