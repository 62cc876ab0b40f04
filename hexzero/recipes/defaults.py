"""Fits the recipe's defaults to what the user has chosen. What they state is never changed."""

from collections.abc import Callable, Collection
from typing import Any

from hexzero.base.errors import InputError
from hexzero.config.auxiliary import with_auxiliary
from hexzero.config.base import flatten, parse
from hexzero.config.run import TrainConfig


def _withdraw_unsuited(values: dict[str, Any], stated: Callable[[], Collection[str]]) -> None:
    model, learner = values["model"], values["learner"]
    if learner.get("schedule") and "learner.cooldown" not in stated():
        learner["cooldown"] = 0
    replaced = model.get("block") == "normalised" and model.get("conv") != "direction"
    if replaced and "model.block" not in stated():
        model["block"] = "relu"  # the one whose layer can be replaced
    if model.get("network") and not values["resume"] and "auxiliary" not in stated():
        values["auxiliary"] = []  # their network need not offer the nodes that a head reads


def _idle_keys(config: TrainConfig) -> dict[str, str]:
    """Those that this model has no use for, each with the reason."""
    model = config.model
    if model.network:
        keys = [f"model.{name}" for name in ("channels", "blocks", "pool_every", "block", "conv")]
        keys.append("learner.activation_weight")
        return dict.fromkeys(keys, "model.network replaces the built-in network")
    if model.unnormalised:
        return {}
    idle = {"learner.activation_weight": "it is for model.block=relu"}
    if not isinstance(model.block, str):
        from hexzero.nn.blocks import follows_pool_every  # which imports torch

        if not follows_pool_every(model):
            name = str(model.block["_target_"]).rpartition(".")[2]
            idle["model.pool_every"] = f"{name} takes no `pooled` from the network"
    return idle


def _refuse(
    idle: dict[str, str], config: TrainConfig, stated: Callable[[], Collection[str]]
) -> None:
    """A default does no harm, and nor does a key of the model that a run has stored."""
    values, defaults = (flatten(each.model_dump()) for each in (config, TrainConfig()))
    passed_on = {f"model.{name}": value for name, value in (config.model.network or {}).items()}
    keys = [
        key
        for key in idle
        if values[key] not in (0, defaults[key], passed_on.get(key))
        and not (config.resume and key.startswith("model."))
        and key in stated()
    ]
    if keys:
        given, usual = (" ".join(f"{k}={each[k]}" for k in keys) for each in (values, defaults))
        reasons = " and ".join(dict.fromkeys(idle[key] for key in keys))
        raise InputError(f"{given} cannot apply, as {reasons}: leave it out, or give {usual}")


def fitted(values: dict[str, Any], stated: Callable[[], Collection[str]]) -> TrainConfig:
    """`stated` gives the keys that the user has set, which takes a moment."""
    _withdraw_unsuited(values, stated)
    config = parse(TrainConfig, values)
    idle = _idle_keys(config)
    _refuse(idle, config, stated)
    if config.resume:
        return config
    if "learner.activation_weight" in idle:
        values["learner"]["activation_weight"] = 0
    parts = with_auxiliary(config.auxiliary, config.model.heads, config.learner.losses)
    values["model"]["heads"], values["learner"]["losses"] = parts
    return parse(TrainConfig, values)
