"""hexzero train, as a command and as a function."""

import argparse
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from hexzero.bundled import bundled
from hexzero.cli.composing import hydra_errors, own_hydra, settings_of, typed
from hexzero.cli.options import reported_errors
from hexzero.cli.overrides import as_named, for_hydra, for_the_run, searching
from hexzero.cli.sweep import place_job
from hexzero.config import TrainConfig

if TYPE_CHECKING:
    from hexzero.training.callbacks import Callback
    from hexzero.training.status import Status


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


def _run_job(composed: DictConfig) -> float | None:
    job = HydraConfig.get()
    overrides = typed(job.overrides.task)
    with hydra_errors():
        config = settings_of(
            composed, overrides + typed(job.overrides.hydra), str(job.job.config_name)
        )
    if job.mode == RunMode.MULTIRUN:
        config = place_job(config, job.job.num, Path(job.runtime.output_dir))

    from hexzero.cli.progress import train_with_display

    return train_with_display(config, [as_named(text) for text in overrides]).score


def _job(composed: DictConfig) -> float | None:
    """Returns the score, for sweepers that optimise it."""
    if HydraConfig.get().mode == RunMode.MULTIRUN:
        return _run_job(composed)  # Hydra runs the other jobs, and then raises this one's error
    with reported_errors():  # before Hydra adds a report of its own
        return _run_job(composed)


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
    with hydra_errors():
        hydra.main(str(bundled("configs")), "train", version_base="1.3")(_job)()
