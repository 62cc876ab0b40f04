"""hexzero train"""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from unittest import mock

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigLoadError
from hydra.types import HydraContext
from omegaconf import DictConfig, open_dict

from hexzero.base.bundled import bundled
from hexzero.cli.output import reported_errors
from hexzero.recipes.composing import hydra_errors, job_settings
from hexzero.recipes.overrides import for_hydra


def _single_run(composed: DictConfig) -> None:
    with reported_errors():  # before Hydra adds a report of its own
        config, overrides = job_settings(composed)

        from hexzero.training.train import train_as_command

        train_as_command(config, overrides)


@contextmanager
def _own_sweeps() -> Iterator[None]:
    """Hydra's callbacks can only watch a sweep, so ours takes its sweeper's place."""
    instantiate = Plugins.instance().instantiate_sweeper

    def driven(_: Plugins, *, hydra_context: HydraContext, config: DictConfig, **__: Any) -> Any:
        from hexzero.studies.launching.sweep import Sweep

        return Sweep(config, partial(instantiate, hydra_context=hydra_context, config=config))

    # Optuna's own defaults would seek the weakest network, and stop at a trial that diverges.
    with suppress(ConfigLoadError):  # it is not installed
        optuna = ConfigStore.instance().load("hydra/sweeper/optuna.yaml").node
        with open_dict(optuna):
            optuna.direction, optuna.max_failure_rate = "maximize", 1.0
        ConfigStore.instance().store("optuna", optuna, "hydra/sweeper", provider="optuna_sweeper")
    with mock.patch.object(Plugins, "instantiate_sweeper", driven):
        yield


def run(arguments: list[str]) -> None:
    flags = argparse.ArgumentParser("hexzero train", add_help=False)
    flags.add_argument("--multirun", "-m", action="store_true")
    flags.add_argument("--config-dir", "-cd")
    for name in ("--cfg", "-c"), ("--config-path", "-cp"), ("--config-name", "-cn"):
        flags.add_argument(*name)  # or they would pass for abbreviations of the one above
    known, _ = flags.parse_known_args(arguments)
    multirun = known.multirun or "hydra.mode=MULTIRUN" in arguments
    sys.argv = ["hexzero train", *for_hydra(arguments, known.config_dir, multirun)]
    os.environ["HYDRA_FULL_ERROR"] = "1"  # raise errors, so that they are reported like the others
    with hydra_errors(), _own_sweeps():
        hydra.main(str(bundled("configs")), "train", version_base="1.3")(_single_run)()
