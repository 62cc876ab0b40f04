"""The settings of a whole run."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hexzero.base.errors import InputError
from hexzero.config.auxiliary import Auxiliary
from hexzero.config.base import (
    Count,
    Games,
    Natural,
    Positive,
    Settings,
    Share,
    Simulations,
    Threads,
    modules_of,
)
from hexzero.config.curriculum import Stage, check_order
from hexzero.config.device import DEVICE_PATTERN, FastPath
from hexzero.config.learner import LearnerConfig, ReplayConfig
from hexzero.config.network import GameConfig, ModelConfig
from hexzero.config.search import SearchConfig
from hexzero.games import traits

# The weights, the replay and the seeds of a run depend on these.
FIXED_KEYS = ("game", "encoder", "model", "auxiliary", "seed", "init_from")


class SelfPlayConfig(Settings):
    backend: Literal["local", "ray"] = "local"
    workers: int | None = Field(default=None, ge=0, le=4096, strict=True)
    trainer_plays: bool = True
    threads: Threads | None = None
    games: Games | None = None
    batch_nodes: int | None = Field(default=None, ge=1, le=1 << 24, strict=True)
    opening_moves: int = Field(default=2, ge=0, le=1000, strict=True)
    stray_rate: Share = 0.0
    td_lambda: Share = 0.85
    resign_value: Share = 0.95
    play_out_rate: Share = 0.2
    finish: bool = False
    max_lead: Count = 200
    max_staleness: Count = 5000
    max_silence: Positive = 20.0
    address: str | None = None
    gpus_per_worker: Share | None = None


class EvaluationConfig(Settings):
    share: Annotated[float, Field(ge=0, le=0.9)] = 0.04
    games: Games = 32
    simulations: Simulations = 8
    final_games: Annotated[int, Field(ge=0, le=1 << 17, strict=True)] = 200
    final_simulations: Simulations = 32


class SavingConfig(Settings):
    seconds: Positive = 60.0
    keep: int = Field(default=12, ge=3, strict=True)


def _listed(value: object) -> object:
    return [] if value is None else value if isinstance(value, list) else [value]


class TrainConfig(Settings):
    run_dir: str | None = None
    resume: str | None = None
    init_from: str | None = None
    teacher: str | None = None
    teacher_positions: Count | None = None
    distil: bool = False
    records: Annotated[list[str], BeforeValidator(_listed)] = []
    seed: int = Field(default=0, strict=True)
    device: str = Field(default="auto", pattern=DEVICE_PATTERN)
    probe: bool = True
    without: list[FastPath] = []
    cores: Threads | None = None
    max_minutes: Positive | None = 5.0
    max_steps: Natural | None = None
    max_positions: Count | None = None
    deterministic: bool = False
    game: GameConfig = GameConfig()
    encoder: str = "tactical"
    model: ModelConfig = ModelConfig()
    auxiliary: list[Auxiliary] = []
    search: SearchConfig = SearchConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    learner: LearnerConfig = LearnerConfig()
    replay: ReplayConfig = ReplayConfig()
    curriculum: list[Stage] = []
    evaluation: EvaluationConfig = EvaluationConfig()
    saving: SavingConfig = SavingConfig()
    callbacks: dict[str, dict[str, Any] | None] = {}

    def user_modules(self) -> list[str]:
        """The modules of every class that these settings name."""
        named = [*self.model.user_modules(), *self.learner.user_modules()]
        return sorted({*named, *modules_of(self.callbacks.values())})

    @property
    def window(self) -> ReplayConfig:
        """`replay`, but recorded games never grow outdated, nor do a teacher's if it stays."""
        taught = self.records or self.teaches(math.inf)
        return self.replay.model_copy(update={"share": 1.0}) if taught else self.replay

    def teaches(self, positions: float) -> bool:
        """Whether a teacher plays the games, once the run has this many positions."""
        ended = self.teacher_positions is not None and positions >= self.teacher_positions
        return self.teacher is not None and not ended

    def starts(self, step: float, spent: float = 0) -> list[dict[str, Any]]:
        """The changes to `game` that self-play draws from, at a step and a share of the budget."""
        ahead = (self._games_of(stage) for stage in self.curriculum if stage.lasts(step, spent))
        return next(filter(None, ahead), [{}])

    def _games_of(self, stage: Stage) -> list[dict[str, Any]]:
        return [] if stage.warm_up and self.init_from else stage.games_for(self.game)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.encoder not in (known := traits(self.game.start()).encoders):
            raise ValueError(f"encoder={self.encoder}: {self.game.name} has {', '.join(known)}")
        check_order(self.curriculum)
        for stage in self.curriculum:
            for changes in self._games_of(stage):
                try:
                    self.game.start(**changes)
                except InputError as error:
                    raise ValueError(f"curriculum: {error}") from None
        for name, callback in self.callbacks.items():
            if callback is not None and "." not in str(callback.get("_target_")):
                raise ValueError(f"callbacks.{name} needs a _target_, such as my_module.MyCallback")
        if self.teacher and self.records:
            raise ValueError("give teacher or records, not both")
        if self.teacher_positions and self.teacher is None:
            raise ValueError("teacher_positions needs a teacher: name one, or set it to null")
        if self.distil and not self.teacher_positions:
            raise ValueError("distil=true needs teacher_positions, after which the run searches")
        if self.deterministic and (self.selfplay.backend != "local" or self.selfplay.workers):
            raise ValueError("deterministic=true runs in one process, with no selfplay.workers")
        if self.selfplay.backend == "ray" and self.selfplay.workers == 0:
            raise ValueError("selfplay=ray needs selfplay.workers of at least 1")
        if self.selfplay.address and self.selfplay.backend != "ray":
            raise ValueError("selfplay.address needs selfplay=ray")
        return self
