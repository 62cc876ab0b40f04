"""Users' own code in the training loop. docs/runs.md has an example."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hexzero.errors import InputError
from hexzero.storage import Arrays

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


def build_callbacks(settings: Mapping[str, Mapping[str, Any] | None]) -> list[Callback]:
    """Nothing is imported here, since the settings may come from a saved run."""
    callbacks = []
    for name, entry in settings.items():
        if entry is None:
            continue
        arguments = dict(entry)
        target = str(arguments.pop("_target_"))
        module, _, attribute = target.rpartition(".")
        if module not in sys.modules:
            raise InputError(
                f"callbacks.{name} is in the module {module}. If you trust it, import it first "
                f"(hexzero --import {module} train ...), or drop it with ++callbacks.{name}=null"
            )
        kind = getattr(sys.modules[module], attribute, None)
        if not (isinstance(kind, type) and issubclass(kind, Callback)):
            raise InputError(f"callbacks.{name}: {target} is not a subclass of hexzero.Callback")
        try:
            callbacks.append(kind(**arguments))
        except TypeError as error:
            raise InputError(f"callbacks.{name}: {error}") from None
    return callbacks
