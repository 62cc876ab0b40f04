"""The learning rate at each step."""

import math

from hexzero.base.errors import RunError
from hexzero.base.parts import build_part
from hexzero.config.learner import LearnerConfig

LAST_SHARE = 0.1  # of the rate, at the end of the cool-down


class Schedule:
    """A user's own learning rate. It is built as `cls(**arguments)`."""

    # The share of the run's budget that is spent, from 0 to 1. It is set before each call.
    spent = 0.0

    def __call__(self, step: int) -> float:
        """The share of `learner.learning_rate` to use. A resumed run asks again from its step."""
        raise NotImplementedError


class _BuiltIn(Schedule):
    """Warm-up, an inverse square root, and a cool-down.

    Only the last depends on the budget, so a run that is given more goes on at the rate that a
    longer one would have had.
    """

    def __init__(self, config: LearnerConfig) -> None:
        self._config = config

    def __call__(self, step: int) -> float:
        config, left = self._config, 1 - self.spent
        warmed = min(1.0, (step + 1) / (config.warmup_steps + 1))
        share = warmed / math.sqrt(1 + step / config.decay_steps)
        if left < config.cooldown:
            share *= LAST_SHARE + (1 - LAST_SHARE) * left / config.cooldown
        return share


class LearningRate:
    def __init__(self, config: LearnerConfig) -> None:
        self._peak = config.learning_rate
        self._schedule: Schedule = _BuiltIn(config)
        if config.schedule:
            self._schedule = build_part(config.schedule, Schedule, "learner.schedule")

    def __call__(self, step: int, spent: float) -> float:
        self._schedule.spent = spent
        share = float(self._schedule(step))
        if not 0 <= share < math.inf:
            raise RunError(f"learner.schedule gave {share} at step {step}")
        return self._peak * share
