"""From Hydra's overrides to the settings of a new or a resumed run."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from hexzero.base.bundled import bundled, checkpoint_named
from hexzero.base.errors import InputError
from hexzero.base.parts import import_user_module
from hexzero.config.base import flatten
from hexzero.config.retired import advice_on
from hexzero.config.run import FIXED_KEYS, TrainConfig
from hexzero.recipes.defaults import fitted
from hexzero.recipes.overrides import (
    PACKAGE_LINE,
    PATH_KEYS,
    for_hydra,
    for_the_run,
    key_of,
    searching,
)
from hexzero.recipes.resuming import copy_key

_GROUPS = ("game", "model", "search", "selfplay", "experiment")

# configs/train.yaml starts from this, so that each default is stated once.
ConfigStore.instance().store(name="schema", node=TrainConfig().model_dump())
# Composing this one gives only what the chosen files state.
ConfigStore.instance().store(
    name="unstated", node={"defaults": ["_self_", *({group: None} for group in _GROUPS)]}
)


def _sweep_dir(run_dir: object, otherwise: str) -> str:
    return str(Path(str(run_dir)).expanduser()) if run_dir else otherwise


# For configs/train.yaml. Hydra makes these folders itself, so they must be ones that the runs use.
OmegaConf.register_new_resolver("sweep_dir", _sweep_dir, replace=True)
OmegaConf.register_new_resolver("job_dir", lambda given, num: "" if given else num, replace=True)


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Hydra's errors about its input become ours, without its advice on things that cannot work."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError, AssertionError) as error:
        if isinstance(error, AssertionError) and not str(error):
            raise
        message = str(error).split("Config search path:")[0].split("\nTo append to your config")[0]
        if message.startswith("Could not override"):
            message += " It is not a known key: see `hexzero train --cfg job`."
        raise InputError(advice_on(message) or message.strip()) from None


@contextmanager
def _own_hydra() -> Iterator[None]:
    """Sets Hydra up for hexzero's configs. A caller that is a Hydra app gets its own back."""
    callers = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with (
            hydra_errors(),
            hydra.initialize_config_dir(str(bundled("configs")), version_base="1.3"),
        ):
            yield
    finally:
        GlobalHydra.instance().hydra = callers


def _typed(overrides: Any) -> list[str]:
    """A list of them from Hydra's own config, which would fill in any ${...} when indexed."""
    return [str(text) for text in OmegaConf.to_container(overrides, resolve=False) or []]


def plain(config: DictConfig, resolve: bool = True) -> dict[str, Any]:
    values = OmegaConf.to_container(config, resolve=resolve)
    assert isinstance(values, dict)
    return {str(key): value for key, value in values.items()}


@dataclass(frozen=True)
class _Request:
    """What the user asked for. It can be composed again, once a file has named the game."""

    overrides: Sequence[str]
    config_name: str

    def _compose(self, name: str, overrides: Sequence[str]) -> DictConfig:
        paths = [text for text in self.overrides if key_of(text) == "hydra.searchpath"]
        return hydra.compose(name, [*paths, *overrides])

    def names(self, key: str) -> bool:
        return key in map(key_of, self.overrides)

    def for_game(self, game: str) -> dict[str, Any]:
        """A game's file also adjusts the recipe."""
        overrides = [f"game={game}", *for_the_run(self.overrides)]
        return plain(self._compose(self.config_name, overrides))

    def stated_by(self, choice: str) -> dict[str, Any]:
        """The keys and values in a group's file, with those that it inherits."""
        return flatten(plain(self._compose("unstated", [choice]), resolve=False))

    def keys(self, game: str) -> list[str]:
        """Those that the overrides set, directly or through a group's file."""
        return [key for text in for_the_run(self.overrides) for key in self._keys(text, game)]

    def keys_of_root(self) -> list[str]:
        """Those in which a root file of the user's own (--config-name) departs from ours."""
        if self.config_name == "train":
            return []
        own, ours = (
            flatten(plain(self._compose(n, []), False)) for n in (self.config_name, "train")
        )
        return [key for key, value in own.items() if (key, value) not in ours.items()]

    def _keys(self, override: str, game: str) -> list[str]:
        key, value = key_of(override), OverridesParser.create().parse_override(override).value()
        if isinstance(value, dict) and value:
            return list(flatten({key: value}))
        if key != "experiment":
            # Naming the run's own game again must not reset its size.
            narrowed = {
                "game": ["game.name"],
                "model": ["model.conv", "model.conv_args"],
                "selfplay": ["selfplay.backend"],
            }.get(key, [key])
            from_file = key in ("model", "selfplay") and value is not None
            return [*narrowed, *(self.stated_by(override) if from_file else ())]
        if value is None:
            return []
        # Nor must the game's file reset it, or the model, when it comes in through an experiment.
        of_game, stated = self.stated_by(f"game={game}"), self.stated_by(override)
        return [
            name
            for name, setting in stated.items()
            if name == "game.name"
            or name.partition(".")[0] not in FIXED_KEYS
            or (name, setting) not in of_game.items()
        ]


def _resumed(composed: dict[str, Any], request: _Request) -> dict[str, Any]:
    """The run's saved settings, with only what the command line names taken from `composed`."""
    from hexzero.runs.directory import settings_to_resume  # `--cfg job` does without torch

    values = settings_to_resume(str(composed["resume"]))
    values["run_dir"], game = None, values["game"]["name"]
    keys = request.keys(game)
    if composed["game"]["name"] != game and "game.name" not in keys:
        composed = request.for_game(game)
    for key in ("resume", *keys):
        copy_key(key, composed, values)
    if values["game"]["name"] != game:
        raise InputError(f"a resumed run cannot change game ({game} to {values['game']['name']})")
    return values


def _inherited(values: dict[str, Any], request: _Request) -> dict[str, Any]:
    """With `init_from`'s game, encoder and model, wherever the user has not chosen their own."""
    from hexzero.nn.checkpoint import load_checkpoint

    source = checkpoint_named(str(values["init_from"]), str(values["game"]["name"]))
    spec = load_checkpoint(source).network.spec
    game = spec.game
    stated = [*request.keys_of_root(), *request.keys(game.name)]
    same = values["game"]["name"] == game.name
    # An experiment that names no game is a recipe for the default one.
    if "game.name" not in stated and not (same and request.names("experiment")):
        values = values if same else request.for_game(game.name)
        own = {key: value for key, value in values["game"].items() if f"game.{key}" in stated}
        values["game"] = game.model_dump() | own
    model = spec.model.model_dump()
    for key, own in values["model"].items():
        if any(f"{name}.".startswith(f"model.{key}.") for name in stated):
            merges = key in ("features", "heads") and isinstance(own, dict) and own
            model[key] = model[key] | own if merges else own
    encoder = values["encoder"] if "encoder" in stated else spec.encoder
    return values | {"encoder": encoder, "model": model}


def _check_files(values: dict[str, Any]) -> None:
    """Catches what YAML or Hydra have read in a way that the file's writer did not mean."""
    for group in _GROUPS:
        # A file for the root that Hydra has put under its group's name.
        nested = values.get(group)
        if isinstance(nested, dict) and (group == "experiment" or set(nested) & set(_GROUPS)):
            raise InputError(f"the {group} file must have `{PACKAGE_LINE}` as its very first line")
        if group != "experiment" and not isinstance(nested, dict):
            raise InputError(f"{group} must be a mapping of keys, not {nested!r}")
    for key in PATH_KEYS:
        if isinstance(values.get(key), float):
            raise InputError(f"{key} was read as the number {values[key]}: put it in quotes")


def _targets(values: dict[str, Any]) -> Iterator[str]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _targets(value)
        elif key in ("_target_", "conv"):
            yield str(value)


def _settings_of(
    composed: DictConfig, overrides: Sequence[str], config_name: str = "train"
) -> TrainConfig:
    """Imports the modules that the user's own overrides and files name, never a saved run's."""
    values, request = plain(composed), _Request(overrides, config_name)
    _check_files(values)
    for module in sorted({target.rpartition(".")[0] for target in _targets(values)} - {""}):
        import_user_module(module)
    if values.get("resume") is not None:
        values = _resumed(values, request)
    elif values.get("init_from") is not None:
        values = _inherited(values, request)
    stated = cache(lambda: [*request.keys_of_root(), *request.keys(values["game"]["name"])])
    if values.get("max_positions") and not request.names("max_minutes"):
        in_a_file = "max_positions" in stated() and "max_minutes" not in stated()
        if in_a_file or request.names("max_positions"):
            values["max_minutes"] = None  # or a slow machine would stop short of them
    return fitted(values, stated)


def override_texts(overrides: Sequence[str] | str, config_dir: str | Path | None) -> list[str]:
    texts = shlex.split(overrides) if isinstance(overrides, str) else overrides
    return for_hydra(texts, config_dir) + ([] if config_dir is None else [searching(config_dir)])


def compose(overrides: Sequence[str] | str, config_dir: str | Path | None = None) -> TrainConfig:
    """The settings that `hexzero train OVERRIDES` would run with."""
    texts = override_texts(overrides, config_dir)
    with _own_hydra():
        return _settings_of(hydra.compose("train", texts), texts)


def job_settings(composed: DictConfig) -> tuple[TrainConfig, list[str]]:
    """Those of the job that Hydra has set up, and its overrides."""
    job = HydraConfig.get()
    overrides = _typed(job.overrides.task)
    with hydra_errors():
        given = overrides + _typed(job.overrides.hydra)
        return _settings_of(composed, given, str(job.job.config_name)), overrides
