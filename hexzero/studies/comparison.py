"""Plays a sweep's runs against each other, and says which setting is best, if one is."""

import itertools
import logging
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.base.tables import table
from hexzero.evaluation.arena import MatchResult
from hexzero.evaluation.scoring import Progress, Scoring, scored_players, search_of
from hexzero.evaluation.tournament import play_pairs, plot_intervals
from hexzero.games import describe
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.studies.repeats import Repeats
from hexzero.studies.sweeps import Setting, SweptRun, find_runs, settings_among, warn_of_other_rules

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GAMES_A_RUN = 400  # by default, over all of its matches

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Group:
    """One setting. A run's score is its mean against all the runs, with 0.5 against itself."""

    label: str
    overrides: dict[str, str]
    score: float
    interval: tuple[float, float]
    # These have an entry for each run.
    runs: list[str]
    seeds: list[int]
    steps: list[int]
    scores: list[float]


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    lead: float  # in score
    interval: tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    start: State
    games: int  # in each match
    groups: list[Group]  # the best first
    differences: list[Difference]  # of every two groups, the better first
    winner: str | None
    verdict: str
    search: dict[str, Any] | None  # the settings that every network played with
    scoring: str  # the same, in a few words

    def summary(self) -> dict[str, Any]:
        return {
            "game": self.start.game,
            "options": self.start.options,
            "games": self.games,
            "search": self.search,
            "groups": [asdict(group) for group in self.groups],
            "differences": [asdict(difference) for difference in self.differences],
            "winner": self.winner,
            "verdict": self.verdict,
        }

    def __str__(self) -> str:
        rows = [["setting", "runs", "steps", "score", "95% interval", "each run"]]
        for g in self.groups:
            span, each = "{:.3f} to {:.3f}".format(*g.interval), (f"{s:.2f}" for s in g.scores)
            figures = str(len(g.runs)), f"{fmean(g.steps):.0f}", f"{g.score:.3f}"
            rows.append([g.label, *figures, span, " ".join(each)])
        title = (
            f"{describe(self.start)}: each run played each other one, {self.games} games a match "
            f"({self.scoring})"
        )
        return "\n".join([title, table(rows, left=(0, 5)), self.verdict])

    def plot(self) -> "Figure":
        figure = plot_intervals(
            ["\n".join(word[-48:] for word in g.label.split(" ", 2)) for g in self.groups],
            [(group.score, group.interval, "o") for group in self.groups],
            "Score against all runs, with its 95% interval; grey dots are single runs",
        )
        [axes] = figure.axes
        for row, group in enumerate(self.groups):
            axes.plot(group.scores, [row + 0.2] * len(group.scores), ".", color="#777")
        axes.set_title(f"{describe(self.start)}; {self.scoring}", size=10, parse_math=False)
        return figure


def _steps(run: SweptRun) -> int:
    trained = load_checkpoint(run.path).training
    config = run.config
    limits = {
        "step": config.max_steps,
        "minutes": config.max_minutes,
        "positions": config.max_positions,
    }
    if all(limit is None or trained.get(key, 0) < limit for key, limit in limits.items()):
        log.warning("%s has not spent its budget: it plays from step %d", run.path, trained["step"])
    return int(trained["step"])


def _luck(match: MatchResult) -> float:
    """The variance of its score. One won and one lost pair are added, as for its own interval."""
    scores = [*map(fmean, match.pairs), 0, 1]
    return fmean((score - fmean(scores)) ** 2 for score in scores) / len(match.pairs)


def _verdict(groups: list[Group], differences: list[Difference], repeats: Repeats) -> str:
    if len(groups) == 1:
        return "All the runs have the same settings, so only their seeds were compared."
    best, rivals = groups[0].label, differences[: len(groups) - 1]
    low, high = rivals[0].interval
    lead = f"{rivals[0].second} by {rivals[0].lead:.3f} (95% interval {low:+.3f} to {high:+.3f})"
    if repeats.winner() is not None:
        return f"{best} won: it leads {lead}."
    if not repeats.freedom:
        return (
            f"The data cannot tell which setting is best. {best} leads {lead}, but with one run "
            "of each setting that may be the luck of its seed: sweep over seed=0,1,2 as well."
        )
    close = "; ".join(rival.second for rival in rivals if rival.interval[0] <= 0)
    return (
        f"The data cannot tell which setting is best. {best} leads, but not clearly over {close}. "
        "More seeds, or more games, would narrow the intervals."
    )


def _ranked(
    settings: list[Setting], scores: dict[Path, float], steps: dict[Path, int], luck: float
) -> tuple[list[Group], list[Difference], Repeats]:
    settings = sorted(settings, key=lambda s: -fmean(scores[run.path] for run in s.runs))
    figures = [[scores[run.path] for run in setting.runs] for setting in settings]
    repeats, groups = Repeats(figures, luck), []
    for index, setting in enumerate(settings):
        low, high = repeats.interval(index)
        groups.append(
            Group(
                setting.label,
                setting.overrides,
                repeats.means[index],
                (max(0.0, low), min(1.0, high)),
                [str(run.path) for run in setting.runs],
                [run.config.seed for run in setting.runs],
                [steps[run.path] for run in setting.runs],
                figures[index],
            )
        )
    differences = [
        Difference(a.label, b.label, a.score - b.score, repeats.lead(i, j))
        for (i, a), (j, b) in itertools.combinations(enumerate(groups), 2)
    ]
    return groups, differences, repeats


def compare(
    *sweeps: str | os.PathLike[str],
    games: int | None = None,
    seed: int = 0,
    game: str | None = None,
    options: dict[str, Any] | None = None,
    progress: Progress = lambda played, total: None,
    **scoring: Any,
) -> Comparison:
    """Does what `hexzero compare` does.

    `game` picks the runs of one game, and `options` such as {"size": 9} change its rules. The rest
    say how the networks play: `simulations`, `solver`, `search`, `device`, `threads`, `without`.
    """
    how = Scoring(**scoring)
    runs = find_runs((Path(sweep).expanduser() for sweep in sweeps), game)
    if len(runs) < 2:
        raise InputError(
            f"a comparison needs at least two runs, and there is {len(runs) or 'none'}"
        )
    start, count = runs[0].config.game.start(**options or {}), len(runs)
    warn_of_other_rules(runs, start, options or {})
    games = 2 * max(1, GAMES_A_RUN // (2 * (count - 1))) if games is None else games
    steps = {run.path: _steps(run) for run in runs}
    with scored_players(list(steps), [how], game, seed) as networks:
        players = {network.name: network for network in networks}
        matches = play_pairs(players, start, games, seed, progress=progress)
    scores, luck = dict.fromkeys(steps, 0.5 / count), []
    for match in matches:
        assert match.score is not None  # a network has no faults
        a, b = map(Path, match.names)
        scores[a] += match.score / count
        scores[b] += (1 - match.score) / count
        luck.append(_luck(match))
    # Each score is a mean of `count` figures. Their sum is fixed, so differences vary a little more
    # than the count - 1 matches alone would give.
    groups, differences, repeats = _ranked(settings_among(runs), scores, steps, fmean(luck) / count)
    winner = None if repeats.winner() is None else groups[0].label
    verdict = _verdict(groups, differences, repeats)
    return Comparison(
        start, games, groups, differences, winner, verdict, search_of(networks[0]), str(how)
    )
