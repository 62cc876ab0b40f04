"""The settings of learning and of the replay window."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from hexzero.config.base import (
    Count,
    Games,
    Natural,
    NonNegative,
    Part,
    PartName,
    Positive,
    Settings,
    Share,
    Threads,
    modules_of,
)


class LearnerConfig(Settings):
    batch_size: Games | None = None
    reuse: Positive = 2.5
    learning_rate: Positive = 0.006
    warmup_steps: Natural = 20
    decay_steps: Count = 2000
    cooldown: Share = 0.0
    weight_decay: NonNegative = 0.03
    clip_norm: Positive = 2.0
    value_weight: NonNegative = 2.0
    activation_weight: NonNegative = 0.003
    average_steps: Count = 200
    threads: Threads | None = None
    optimizer: Part | None = None
    schedule: Part | None = None
    losses: dict[PartName, Part] = {}

    def user_modules(self) -> list[str]:
        return modules_of([self.optimizer, self.schedule, *self.losses.values()])

    @model_validator(mode="after")
    def _one_schedule(self) -> Self:
        if self.schedule and self.cooldown:
            raise ValueError("cooldown is the built-in schedule's; your own can read self.spent")
        return self


class ReplayConfig(Settings):
    min_positions: Count = 500
    max_positions: Count = 250_000
    share: Annotated[float, Field(gt=0, le=1)] = 0.35

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_positions > self.max_positions:
            raise ValueError("min_positions is above max_positions")
        return self
