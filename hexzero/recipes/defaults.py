"""Fits the recipe's defaults to what the user has chosen. What they state is never changed."""

from collections.abc import Callable, Collection
from typing import Any

from hexzero.base.errors import InputError
from hexzero.config import TrainConfig, parse
from hexzero.config.auxiliary import with_auxiliary


def _withdraw_unsuited(values: dict[str, Any], stated: Callable[[], Collection[str]]) -> None:
    model, learner = values["model"], values["learner"]
    if learner.get("schedule") and "learner.cooldown" not in stated():
        learner["cooldown"] = 0
    if model.get("network") and not values["resume"] and "auxiliary" not in stated():
        values["auxiliary"] = []  # their network need not offer the nodes that a head reads
    if learner.get("revive_steps") and (model.get("network") or model["conv"] != "direction"):
        if "learner.revive_steps" in stated():
            raise InputError("learner.revive_steps applies only to the built-in network and layer")
        learner["revive_steps"] = 0


def fitted(values: dict[str, Any], stated: Callable[[], Collection[str]]) -> TrainConfig:
    """`stated` gives the keys that the user has set, which takes a moment."""
    _withdraw_unsuited(values, stated)
    config = parse(TrainConfig, values)
    if config.resume:
        return config
    parts = with_auxiliary(config.auxiliary, config.model.heads, config.learner.losses)
    values["model"]["heads"], values["learner"]["losses"] = parts
    return parse(TrainConfig, values)
