"""Each rated player, with what its training cost."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from hexzero.base.errors import InputError

# What a checkpoint may record of its cost, with the axis's title. Releases 0.1 and 0.2 have three.
COMPUTE = {
    "core_seconds": "core-seconds of training",
    "minutes": "minutes of training",
    "evaluations": "network evaluations in self-play",
    "positions": "positions of self-play",
    "games": "games of self-play",
    "step": "gradient steps",
}


@dataclass(frozen=True, kw_only=True)
class Row:
    """One player. What it lacks is None."""

    run: str | None = None
    label: str  # a run's setting, or any other player's name
    seed: int | None = None
    step: int | None = None
    games: int | None = None  # of self-play
    evaluations: int | None = None
    core_seconds: float | None = None
    elo: float
    low: float
    high: float
    bound: str | None  # as in `Rating`
    positions: int | None = None
    minutes: float | None = None
    player: str
    scoring: str | None = None  # how a network played


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, asdict(row).values()) for row in rows)
    return text.getvalue()


def shared_counter(players: Sequence[Mapping[str, Any]], wanted: str | None) -> str | None:
    """A counter that all the runs' checkpoints have."""
    of_runs = [player for player in players if player.get("run")]
    known = [key for key in COMPUTE if of_runs and all(p.get(key) is not None for p in of_runs)]
    if wanted and wanted not in known:
        choice = f"choose from {', '.join(known)}" if known else "there is no run to plot"
        raise InputError(f"not every run has recorded {wanted}: {choice}")
    return wanted or next(iter(known), None)
