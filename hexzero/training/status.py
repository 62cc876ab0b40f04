"""A run as its callers see it, while it trains and afterwards."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hexzero.evaluation.arena import MatchResult
from hexzero.evaluation.objective import Climb
from hexzero.training.budget import Counters
from hexzero.training.curves import read_curves


@dataclass
class Status:
    """What a progress display is shown, and what train() returns. As a path it is its folder."""

    run_dir: Path
    counters: Counters = field(default_factory=Counters)
    activity: str = "starting"
    latest: dict[str, float] = field(default_factory=dict, repr=False)
    checkpoint: Path | None = None
    final_match: MatchResult | None = field(default=None, repr=False)
    signal: int | None = None  # the one that ended the run early
    device: str = ""  # which was chosen, and why
    spent: float = 0  # the share of the budget
    # The changes to `game` that new games of self-play are drawn from.
    starts: list[dict[str, Any]] = field(default_factory=list, repr=False)
    final_climb: Climb | None = field(default=None, repr=False)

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
