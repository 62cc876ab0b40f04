"""Rates players, runs and sweeps on one scale. Bots alone are rated without importing torch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import InputError
from hexzero.base.tables import table
from hexzero.evaluation.arena import MatchResult
from hexzero.evaluation.matches import Fixture
from hexzero.evaluation.openings import Openings
from hexzero.evaluation.ratings import Rating
from hexzero.evaluation.scoring import Progress, Scoring, Spec, game_for, scored_players, search_of
from hexzero.evaluation.tournament import expand_runs, plot_ratings, round_robin
from hexzero.games import describe
from hexzero.players.bots import SIMPLE_BOTS
from hexzero.studies.rows import COMPUTE, Row, as_csv, shared_counter

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hexzero.studies.sweeps import SweptRun

GAMES = 40
OPPONENTS = 6


@dataclass(frozen=True)
class Standings:
    start: State
    anchor: str
    games: int  # in each match
    ratings: list[Rating]  # the strongest first
    rows: list[Row]  # in the order given, and each run's by step
    matches: list[MatchResult]
    search: dict[str, Any] | None  # the settings that every network played with
    scoring: str  # the same, in a few words
    compute: str | None  # what `plot` has Elo against, if there are runs

    @property
    def faults(self) -> int:
        return sum(bool(game.fault) for match in self.matches for game in match.played)

    @property
    def _title(self) -> str:
        networks = f"; networks: {self.scoring}" * bool(self.search)
        return f"{describe(self.start)}, {self.games} games a match{networks}"

    def summary(self) -> dict[str, Any]:
        return {
            "game": self.start.game,
            "options": self.start.options,
            "anchor": self.anchor,
            "search": self.search,
            "ratings": [asdict(rating) for rating in self.ratings],
            "rows": [asdict(row) for row in self.rows],
            "faults": self.faults,
            "matches": [match.summary() for match in self.matches],
        }

    def __str__(self) -> str:
        settings = {row.player: row.label for row in self.rows if row.run}
        notes = {"at least": "no upper limit is known", "at most": "no lower limit is known"}
        rows = [["player", "Elo", "95% interval", "games", "score", ""]]
        for r in self.ratings:
            span = "anchor" if r.name == self.anchor else "{:+.0f} to {:+.0f}".format(*r.interval)
            label = settings.get(r.name, "") * (len(set(settings.values())) > 1)
            remark = f"{label}  {notes.get(r.bound or '', '')}".strip()
            rows.append([r.name, f"{r.elo:+.0f}", span, str(r.games), f"{r.score:.3f}", remark])
        title = f"{self._title}; {len(self.matches)} matches, {self.faults} faults"
        return f"{title}\n{table(rows, left=(0, 5))}"

    def csv(self) -> str:
        return as_csv(self.rows)

    def plot(self, compute: str | None = None) -> "Figure":
        """Elo against `compute` if there are runs, and otherwise each player's interval."""
        if compute := shared_counter([asdict(row) for row in self.rows], compute or self.compute):
            from hexzero.studies.strength_plot import plot_strength

            figure = plot_strength(self.rows, compute, self.anchor)
        else:
            figure = plot_ratings(self.ratings, self.anchor)
        figure.suptitle(self._title, size=10, parse_math=False)
        return figure


def _enter_runs(
    folders: Sequence[Path], checkpoints: int, game: str | None
) -> tuple[list["SweptRun"], dict[str, dict[str, Any]]]:
    """With what is known of each checkpoint's run, by the checkpoint's path."""
    from hexzero.nn.checkpoint import run_checkpoints
    from hexzero.runs.directory import is_run
    from hexzero.studies.sweeps import find_runs, settings_among

    # Such a folder has lost all but its checkpoints, so only its name is known.
    bare = [folder for folder in folders if run_checkpoints(folder) and not is_run(folder)]
    runs = find_runs((folder for folder in folders if folder not in bare), game)
    if not runs and not bare:
        raise InputError(f"{folders[0]} holds no run{f' of {game}' * bool(game)} with a checkpoint")
    labels = {run.path: setting.label for setting in settings_among(runs) for run in setting.runs}
    known = [{"run": str(r.path), "label": labels[r.path], "seed": r.config.seed} for r in runs]
    known += [{"run": str(folder), "label": str(folder)} for folder in bare]
    return runs, {
        path: run for run in known for path in expand_runs([str(run["run"])], checkpoints)
    }


def _counters(spec: str, game: str) -> dict[str, Any]:
    from hexzero.nn.checkpoint import load_checkpoint

    training = load_checkpoint(checkpoint_named(spec, game)).training
    return {key: training.get(key) for key in COMPUTE}


def _path(spec: str) -> Path | None:
    """The file or folder that a player's name means, if any."""
    named = spec in SIMPLE_BOTS or spec.partition(":")[0] == "pretrained"
    # Path's own methods raise on a long htp: command, and on an unknown ~user.
    path = os.path.expanduser(spec)  # noqa: PTH111
    return Path(path) if not named and os.path.exists(path) else None  # noqa: PTH110


def _name(spec: Spec) -> str:
    """A path stays one, even if it reads like a bot."""
    name = os.fspath(spec)
    return name if isinstance(spec, str) or os.sep in name else f".{os.sep}{name}"


def _identity(spec: str) -> str:
    """The same for any two names of one checkpoint. A run's folder is its newest."""
    if (path := _path(spec)) is None:
        return spec
    return os.path.realpath(expand_runs([str(path)], 1)[0])


def rate(
    *players: Spec,
    anchor: Spec = "heuristic",
    checkpoints: int = 6,
    games: int | None = None,
    opponents: int = OPPONENTS,
    compute: str | None = None,
    seed: int = 0,
    game: str | None = None,
    options: Mapping[str, Any] | None = None,
    opening_moves: int | None = None,
    openings: Openings | None = None,
    progress: Progress = lambda played, total: None,
    **scoring: Any,
) -> Standings:
    """Does what `hexzero rate` does. docs/evaluation.md lists the settings."""
    if checkpoints < 1:
        raise InputError(f"checkpoints must be at least 1, not {checkpoints}")
    how, names = Scoring(**scoring), [_name(player) for player in players]
    folders = {name: path for name in names if (path := _path(name)) and path.is_dir()}
    runs, of_runs = _enter_runs([*folders.values()], checkpoints, game) if folders else ([], {})

    entrants: dict[str, str] = {}  # by the file that each is, or else by its name
    in_runs = {_identity(spec): spec for spec in of_runs}
    for name in names:
        key = _identity(name)
        entrants |= in_runs if name in folders else {key: in_runs.get(key, name)}
    anchor = entrants.setdefault(_identity(_name(anchor)), _name(anchor))
    specs = list(entrants.values())
    if len(specs) < 2:
        raise InputError("a round robin needs a player besides the anchor")

    with scored_players(specs, [how], game, seed) as opened:
        fixture = Fixture.of(game_for(opened, game, options), games, GAMES, openings)
        if runs:
            from hexzero.studies.sweeps import warn_of_other_rules

            warn_of_other_rules(runs, fixture.start, options or {})
        known: dict[str, dict[str, Any]] = {
            spec: {"player": spec, "label": spec} | of_runs.get(spec, {}) for spec in specs
        }
        for spec, player in zip(specs, opened, strict=True):
            if search_of(player):
                known[spec] |= _counters(spec, fixture.start.game) | {"scoring": str(how)}
        compute = shared_counter(list(known.values()), compute)
        # Neighbours play first, and those that have trained as long make the closest matches.
        order = sorted(specs, key=lambda spec: known[spec].get(compute or "") or 0)
        ratings, matches = round_robin(
            {spec: opened[specs.index(spec)] for spec in order},
            anchor,
            fixture.start,
            fixture.games,
            seed,
            opponents=opponents,
            opening_moves=opening_moves,
            openings=fixture.openings,
            progress=progress,
        )
    rated: dict[str, dict[str, Any]] = {
        r.name: {"elo": r.elo, "low": r.interval[0], "high": r.interval[1], "bound": r.bound}
        for r in ratings
    }
    rows = [Row(**known[spec] | rated[spec]) for spec in specs]
    search = next(filter(None, map(search_of, opened)), None)
    return Standings(
        fixture.start, anchor, fixture.games, ratings, rows, matches, search, str(how), compute
    )
