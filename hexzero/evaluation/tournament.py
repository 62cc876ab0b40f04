"""Round robins, and a picture of their ratings."""

import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.evaluation.arena import MatchResult, play_match
from hexzero.evaluation.ratings import Rating, fit_ratings
from hexzero.players.base import Player
from hexzero.seeds import derive_seed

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


def round_robin(
    players: Mapping[str, Player],
    anchor: str,
    start: State,
    games: int = 40,
    seed: int = 0,
    **match_options: Any,
) -> tuple[list[Rating], list[MatchResult]]:
    """Each match has its own openings, so that matches are independent."""
    matches = []
    for number, (a, b) in enumerate(itertools.combinations(players, 2)):
        match = play_match(
            players[a], players[b], start, games, derive_seed(seed, number), **match_options
        )
        match.names = a, b
        matches.append(match)
    return fit_ratings([(*match.names, match.pairs) for match in matches], anchor), matches


def plot_ratings(ratings: Sequence[Rating], anchor: str) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 1.2 + 0.4 * len(ratings)), layout="constrained")
    axes = figure.subplots()
    for row, rating in enumerate(ratings):
        axes.plot(rating.interval, (row, row), color="#2f7fc1")
        marker = {"at least": ">", "at most": "<", None: "o"}[rating.bound]
        axes.plot(rating.elo, row, marker, color="#2f7fc1")
    names = [r.name.replace("/checkpoints/", " ").removesuffix(".safetensors") for r in ratings]
    axes.set_yticks(range(len(ratings)), [name[-48:] for name in names], parse_math=False)
    axes.set_ylim(len(ratings) - 0.5, -0.5)
    axes.set_xlabel(f"Elo above {anchor}, with 95% intervals", parse_math=False)
    axes.grid(axis="x", alpha=0.3)
    return figure
