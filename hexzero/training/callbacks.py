"""Users' own code in the training loop. docs/runs.md has an example."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part
from hexzero.base.storage import Arrays

if TYPE_CHECKING:
    from hexzero.training.trainer import Trainer


class Callback:
    """Override any of these. They run in the trainer's process, between steps."""

    def on_start(self, trainer: "Trainer") -> None:
        """At each start, the first and any resumed one, before any game is played."""

    def on_games(self, trainer: "Trainer", games: Arrays) -> None:
        """Games have entered the replay window. docs/formats.md lists their arrays."""

    def on_step(self, trainer: "Trainer", metrics: Mapping[str, float]) -> None:
        """After each gradient step, with its losses."""

    def on_evaluation(self, trainer: "Trainer", numbers: Mapping[str, float]) -> None:
        """After each point of the strength curves."""

    def on_save(self, trainer: "Trainer") -> None:
        """After each save. `trainer.status.checkpoint` is the file just written."""

    def on_end(self, trainer: "Trainer") -> None:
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
