"""hexzero train, as a command and as a function."""

import argparse
import os
import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import mock

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigLoadError
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from hexzero.base.bundled import bundled
from hexzero.cli.composing import hydra_errors, own_hydra, settings_of, typed
from hexzero.cli.options import reported_errors
from hexzero.cli.overrides import as_named, for_hydra, for_the_run, searching
from hexzero.config import TrainConfig

if TYPE_CHECKING:
    from hexzero.training.callbacks import Callback
    from hexzero.training.status import Status


def _sweep_dir(run_dir: object, otherwise: str) -> str:
    return str(Path(str(run_dir)).expanduser()) if run_dir else otherwise


# For configs/train.yaml. Hydra makes these folders itself, so they must be ones that the runs use.
OmegaConf.register_new_resolver("sweep_dir", _sweep_dir, replace=True)
OmegaConf.register_new_resolver("job_dir", lambda given, num: "" if given else num, replace=True)


def _texts(overrides: Sequence[str] | str, config_dir: str | Path | None) -> list[str]:
    texts = shlex.split(overrides) if isinstance(overrides, str) else overrides
    return for_hydra(texts, config_dir) + ([] if config_dir is None else [searching(config_dir)])


def compose(overrides: Sequence[str] | str, config_dir: str | Path | None = None) -> TrainConfig:
    """The settings that `hexzero train OVERRIDES` would run with."""
    texts = _texts(overrides, config_dir)
    with own_hydra():
        return settings_of(hydra.compose("train", texts), texts)


def train(
    overrides: Sequence[str] | str = (),
    *,
    callbacks: Sequence["Callback"] = (),
    config_dir: str | Path | None = None,
    progress: bool = True,
) -> "Status":
    """Does what `hexzero train OVERRIDES` does, and returns the run.

    The run has `run_dir`, `counters`, `score`, `checkpoint` and `curves`, and stands for its folder
    wherever a path is taken. On Ctrl-C it is saved, and KeyboardInterrupt is then raised as usual.
    """
    config = compose(overrides, config_dir)

    from hexzero.cli.progress import train_and_report
    from hexzero.training.signals import USER_SIGNALS

    named = [as_named(text) for text in for_the_run(_texts(overrides, config_dir))]
    status = train_and_report(config, callbacks, named, progress)
    # A program's own handler of a user signal has been called already.
    unhandled = [number for number in USER_SIGNALS if not callable(signal.getsignal(number))]
    if status.signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, *unhandled):
        signal.raise_signal(status.signal)
    return status


def _single_run(composed: DictConfig) -> None:
    job = HydraConfig.get()
    overrides = typed(job.overrides.task)
    with reported_errors():  # before Hydra adds a report of its own
        with hydra_errors():
            config = settings_of(
                composed, overrides + typed(job.overrides.hydra), str(job.job.config_name)
            )

        from hexzero.cli.progress import train_with_display

        train_with_display(config, [as_named(text) for text in overrides])


@contextmanager
def _own_sweeps() -> Iterator[None]:
    """Hydra's callbacks can only watch a sweep, so ours takes its sweeper's place."""
    instantiate = Plugins.instance().instantiate_sweeper

    def driven(_: Plugins, *, hydra_context: HydraContext, config: DictConfig, **__: Any) -> Any:
        from hexzero.cli.sweep import Sweep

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
