"""hexzero train. This is the only module that knows Hydra."""

import os
import sys
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from hexzero.bundled import bundled
from hexzero.cli.options import import_user_module, reported_errors
from hexzero.config import TrainConfig, parse
from hexzero.errors import InputError

# configs/train.yaml starts from this, so that each default is stated once.
ConfigStore.instance().store(name="schema", node=TrainConfig().model_dump())

_GROUPS = ("game", "model", "search", "selfplay", "experiment")


def _plain(config: DictConfig) -> dict[str, Any]:
    values = OmegaConf.to_container(config, resolve=True)
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


def compose(overrides: list[str]) -> TrainConfig:
    """The settings that `hexzero train OVERRIDES` would start a new run with."""
    with hydra.initialize_config_dir(str(bundled("configs")), version_base="1.3"):
        return parse(TrainConfig, _plain(hydra.compose("train", overrides)))


def _group_keys(group: str, choice: str) -> list[str]:
    """The keys that choosing a group's file sets."""
    from hexzero.training.starting import flatten

    if group != "experiment":
        # Naming the run's own game again must not reset its size.
        named = {"game": ["game.name"], "selfplay": ["selfplay.backend"]}
        return named.get(group, [group])
    sources = [Path(source.path) for source in HydraConfig.get().runtime.config_sources]
    for path in (folder / group / f"{choice}.yaml" for folder in sources):
        if path.is_file():
            stated = OmegaConf.load(path)
            assert isinstance(stated, DictConfig)
            stated.pop("defaults", None)
            return ["game.name", *flatten(_plain(stated))]
    return []


def _resumed(composed: dict[str, Any], overrides: list[str]) -> dict[str, Any]:
    """The run's saved settings, with only what the command line names taken from `composed`."""
    from hexzero.training.run_directory import saved_config

    values = saved_config(Path(str(composed["resume"])).expanduser())
    values["run_dir"], game = None, values["game"]["name"]
    keys = ["resume"]
    for override in overrides:
        key, _, choice = override.lstrip("+~").partition("=")
        keys += _group_keys(key, choice) if key in _GROUPS else [key]
    for key in keys:
        *parents, last = key.split(".")
        source, target = composed, values
        for parent in parents:
            if not isinstance(source.get(parent), dict):
                last = parent
                break
            source, target = source[parent], target.setdefault(parent, {})
        target[last] = source.get(last)
    if values["game"]["name"] != game:
        raise InputError(f"a resumed run cannot change game ({game} to {values['game']['name']})")
    return values


@reported_errors()  # before Hydra adds a report of its own
def _job(composed: DictConfig) -> None:
    values, job = _plain(composed), HydraConfig.get()
    if module := str(values["model"]["conv"]).rpartition(".")[0]:
        import_user_module(module)
    if values["resume"] is not None:
        values = _resumed(values, list(job.overrides.task))
    elif job.mode == RunMode.MULTIRUN:
        own = values["run_dir"] and Path(str(values["run_dir"]), str(job.job.num))
        values["run_dir"] = str(own or Path(job.runtime.output_dir, "run"))
    config = parse(TrainConfig, values)

    from hexzero.cli.progress import train_with_display

    train_with_display(config)


def run(arguments: list[str]) -> None:
    app = hydra.main(str(bundled("configs")), "train", version_base="1.3")(_job)
    sys.argv = ["hexzero train", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors, so that they are reported like the others
    try:
        app()
    except (HydraException, OmegaConfBaseException, YAMLError, AssertionError) as error:
        if isinstance(error, AssertionError) and not str(error):
            raise
        message = str(error).split("Config search path:")[0].split("\nTo append to your config")[0]
        if message.startswith("Could not override"):
            message += " It is not a known key: see `hexzero train --cfg job`."
        raise InputError(message.strip()) from None
