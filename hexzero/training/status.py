"""A run as its callers see it, while it trains and afterwards."""

from dataclasses import dataclass, field
from pathlib import Path

from hexzero.config import Natural, Settings
from hexzero.evaluation.arena import MatchResult
from hexzero.evaluation.ladder import Climb
from hexzero.training.curves import read_curves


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


@dataclass
class Status:
    """What a progress display is shown, and what train() returns. As a path it is its folder."""

    run_dir: Path
    counters: Counters
    activity: str = "starting"
    latest: dict[str, float] = field(default_factory=dict, repr=False)
    checkpoint: Path | None = None
    final_match: MatchResult | None = field(default=None, repr=False)
    signal: int | None = None  # the one that ended the run early
    device: str = ""  # which was chosen, and why
    spent: float = 0  # the share of the budget
    playing: str = ""  # what new games of self-play are drawn from
    final_climb: Climb | None = field(default=None, repr=False)
    # How the network plays in the curves and in the final match, in words.
    scoring: str = ""
    final_scoring: str = ""

    @property
    def score(self) -> float | None:
        """Against `heuristic` in the final match, if one was played."""
        return self.final_match.score if self.final_match else None

    @property
    def objective(self) -> float | None:
        """From 0 to 1, against a fixed ladder. It goes on rising once `score` has reached 1."""
        return self.final_climb.score if self.final_climb else None

    @property
    def curves(self) -> dict[str, list[tuple[int, float]]]:
        """Every scalar so far as (step, value), by tag."""
        return read_curves(self.run_dir)

    def __fspath__(self) -> str:
        return str(self.run_dir)
