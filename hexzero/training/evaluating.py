"""When a run's strength is measured, and what is done with the result."""

import time

from hexzero.config import EvaluationConfig
from hexzero.evaluation import ladder
from hexzero.learning.learner import Learner
from hexzero.nn.checkpoint import weights_of
from hexzero.training.monitor import Monitor, Report, score_curves
from hexzero.training.reporting import Reporter
from hexzero.training.status import Status


class Evaluator:
    """Measurements take `evaluation.share` of the run's time."""

    def __init__(
        self,
        config: EvaluationConfig,
        status: Status,
        learner: Learner,
        monitor: Monitor,
        reporter: Reporter,
    ) -> None:
        self._config, self._status, self._learner = config, status, learner
        self._monitor, self._reporter = monitor, reporter
        self._credited_until = status.counters.seconds
        status.scoring, status.final_scoring = str(monitor.scoring), str(monitor.final_scoring)
        played = (
            f"heuristic, elo and ladder: {monitor.scoring}\n"
            f"final/score: {monitor.final_scoring}\n"
            f"final/objective: {ladder.scoring_of(monitor.scoring)}\n"
            "solved: the raw policy and value"
        )
        reporter.curves.text(status.counters.step, "players", played)

    def due(self) -> bool:
        counters, share = self._status.counters, self._config.share
        counters.earned_measuring_seconds += share * (counters.seconds - self._credited_until)
        self._credited_until = counters.seconds
        return counters.measuring_seconds < counters.earned_measuring_seconds and self.unmeasured()

    def unmeasured(self) -> bool:
        counters = self._status.counters
        # Measuring before the window has filled would only delay the first step.
        return self._config.share > 0 and counters.step not in (0, counters.measured_step)

    def measure(self) -> Report | None:
        """None if it was interrupted."""
        counters, began = self._status.counters, time.monotonic()
        self._reporter.show("evaluating")
        if report := self._monitor.measure(weights_of(self._learner.average), counters.step):
            counters.measured_step = counters.step
            self._reporter.record(report.numbers)
            self._reporter.curves.picture(counters.step, "policy", report.picture)
        counters.measuring_seconds += time.monotonic() - began
        return report

    def final_match(self, threads: int) -> None:
        status = self._status
        self._reporter.show("playing the final match")
        weights = weights_of(self._learner.average)
        match = self._monitor.final_match(weights, status.counters.step, threads)
        climb = self._monitor.final_climb(weights, threads)
        if status.signal is None:
            status.final_match, status.final_climb = match, climb
            self._reporter.record(score_curves(match, "final") | {"final/objective": climb.score})
