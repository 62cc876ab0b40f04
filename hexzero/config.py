"""Typed, validated settings and their defaults. docs/configuration.md explains each key."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import new_game

Count = Annotated[int, Field(ge=1, le=10**12, strict=True)]
Natural = Annotated[int, Field(ge=0, le=10**12, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
NonNegative = Annotated[float, Field(ge=0, le=1e6)]
Simulations = Annotated[int, Field(ge=0, le=1_000_000, strict=True)]
Threads = Annotated[int, Field(ge=1, le=1024, strict=True)]
Games = Annotated[int, Field(ge=1, le=1 << 17, strict=True)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


S = TypeVar("S", bound=BaseModel)


def parse(schema: type[S], values: Any) -> S:
    """Validates `values`, with an error that names each key at fault."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = []
        for item in error.errors()[:5]:
            key = ".".join(map(str, item["loc"]))
            if item["type"] == "extra_forbidden":
                problems.append(f"unknown key {key}")
            elif item["type"] == "value_error":
                problems.append(f"{key}{': ' * bool(key)}{item['ctx']['error']}")
            elif item["type"] == "missing":
                problems.append(f"{key} is missing")
            else:
                problems.append(f"{key}={item['input']!r:.60}: {item['msg'].lower()}")
        raise InputError("; ".join(problems)) from None


class GameConfig(Settings):
    """A game's name, and its options as further keys."""

    model_config = ConfigDict(extra="allow")

    name: str = "hex"

    def start(self, **changes: Any) -> State:
        return new_game(self.name, **{**(self.model_extra or {}), **changes})

    @model_validator(mode="after")
    def _playable(self) -> Self:
        self.start()
        return self


ConvArgument = (
    bool | Annotated[int, Field(ge=-1, le=1024)] | Annotated[float, Field(ge=-1, le=1024)]
)


class ModelConfig(Settings):
    channels: int = Field(default=32, ge=1, le=1024, strict=True)
    blocks: int = Field(default=4, ge=1, le=64, strict=True)
    pool_every: int = Field(default=2, ge=0, le=64, strict=True)
    conv: str = Field(default="direction", pattern=r"^[A-Za-z_][\w.]*$")
    conv_args: dict[str, ConvArgument | str | None] = {}

    @model_validator(mode="after")
    def _arguments_have_a_use(self) -> Self:
        if self.conv == "direction" and self.conv_args:
            raise ValueError("conv_args are for torch-geometric layers, not for conv=direction")
        return self


class SearchConfig(Settings):
    simulations: int = Field(default=16, ge=2, le=1_000_000, strict=True)
    considered: int = Field(default=8, ge=2, le=1_000_000, strict=True)
    noise: NonNegative = 1.0
    c_visit: NonNegative = 50.0
    c_scale: Positive = 0.1
    q_floor: Positive = 0.1
    tactics: bool = True
    solver_nodes: Simulations = 0
    root_solver_nodes: Simulations = 0
    cache: int = Field(default=128, ge=0, le=4096, strict=True)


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
    max_lead: Count = 200
    max_staleness: Count = 1000
    address: str | None = None
    gpus_per_worker: Share | None = None


class LearnerConfig(Settings):
    batch_size: Games | None = None
    reuse: Positive = 2.5
    learning_rate: Positive = 0.006
    warmup_steps: Natural = 20
    decay_steps: Count = 2000
    weight_decay: NonNegative = 0.03
    clip_norm: Positive = 2.0
    value_weight: NonNegative = 2.0
    average_steps: Count = 200
    threads: Threads | None = None


class ReplayConfig(Settings):
    min_positions: Count = 500
    max_positions: Count = 250_000
    share: Annotated[float, Field(gt=0, le=1)] = 0.35

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_positions > self.max_positions:
            raise ValueError("min_positions is above max_positions")
        return self


class Stage(Settings):
    """Until `until_step`, new games draw their options from `games`."""

    until_step: Count
    games: list[dict[str, Any]] = Field(min_length=1)


class EvaluationConfig(Settings):
    share: Annotated[float, Field(ge=0, le=0.9)] = 0.04
    games: Games = 32
    simulations: Simulations = 8
    final_games: Annotated[int, Field(ge=0, le=1 << 17, strict=True)] = 200
    final_simulations: Simulations = 32


class SavingConfig(Settings):
    seconds: Positive = 60.0
    keep: int = Field(default=12, ge=3, strict=True)


class TrainConfig(Settings):
    run_dir: str | None = None
    resume: str | None = None
    init_from: str | None = None
    seed: int = Field(default=0, strict=True)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    cores: Threads | None = None
    max_minutes: Positive | None = 5.0
    max_steps: Natural | None = None
    deterministic: bool = False
    game: GameConfig = GameConfig()
    encoder: Literal["tactical", "plain"] = "tactical"
    model: ModelConfig = ModelConfig()
    search: SearchConfig = SearchConfig()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    learner: LearnerConfig = LearnerConfig()
    replay: ReplayConfig = ReplayConfig()
    curriculum: list[Stage] = []
    evaluation: EvaluationConfig = EvaluationConfig()
    saving: SavingConfig = SavingConfig()

    def starts(self, step: int) -> list[dict[str, Any]]:
        """The changes to `game` that self-play draws from at a step."""
        return next((stage.games for stage in self.curriculum if step < stage.until_step), [{}])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        ends = [stage.until_step for stage in self.curriculum]
        if ends != sorted(set(ends)):
            raise ValueError("curriculum: until_step must rise from stage to stage")
        for stage in self.curriculum:
            for changes in stage.games:
                try:
                    self.game.start(**changes)
                except InputError as error:
                    raise ValueError(f"curriculum: {error}") from None
        if self.deterministic and (self.selfplay.backend != "local" or self.selfplay.workers):
            raise ValueError("deterministic=true runs in one process, with no selfplay.workers")
        if self.selfplay.backend == "ray" and self.selfplay.workers == 0:
            raise ValueError("selfplay=ray needs selfplay.workers of at least 1")
        if self.selfplay.address and self.selfplay.backend != "ray":
            raise ValueError("selfplay.address needs selfplay=ray")
        return self
