"""Users' own code in the training loop. docs/runs.md has an example."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part
from hexzero.base.storage import Arrays
from hexzero.config.run import TrainConfig
from hexzero.learning.learner import Learner
from hexzero.runs.replay import ReplayStore
from hexzero.training.status import Status


@dataclass
class Controls:
    """What a callback may see of a run, and ask of it."""

    config: TrainConfig
    status: Status
    learner: Learner
    replay: ReplayStore
    # Adds to the curves of these tags. Each point is the mean of what came since the last.
    log: Callable[[Mapping[str, float]], None]
    save: Callable[[], None]  # once the current step is over
    stop: Callable[[], None]  # as if the budget were spent


class Callback:
    """Override any of these. They run in the trainer's process, between steps."""

    def on_start(self, trainer: Controls) -> None:
        """At each start, the first and any resumed one, before any game is played."""

    def on_games(self, trainer: Controls, games: Arrays) -> None:
        """Games have entered the replay window. docs/formats.md lists their arrays."""

    def on_step(self, trainer: Controls, metrics: Mapping[str, float]) -> None:
        """After each gradient step, with its losses."""

    def on_evaluation(self, trainer: Controls, numbers: Mapping[str, float]) -> None:
        """After each point of the strength curves."""

    def on_save(self, trainer: Controls) -> None:
        """After each save. `trainer.status.checkpoint` is the file just written."""

    def on_end(self, trainer: Controls) -> None:
        """After the last save and the final match, also if the run was stopped early."""


def build_callbacks(settings: Mapping[str, dict[str, Any] | None]) -> list[Callback]:
    callbacks = []
    for name, part in settings.items():
        try:
            if part is not None:
                callbacks.append(build_part(part, Callback, f"callbacks.{name}"))
        except InputError as error:
            raise InputError(f"{error}; ++callbacks.{name}=null drops it") from None
    return callbacks
