"""A whole run, with its progress shown: for `hexzero.train` and for the command."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path

from hexzero.base.errors import RunError
from hexzero.config.run import TrainConfig
from hexzero.recipes.composing import compose, override_texts
from hexzero.recipes.overrides import as_named, for_the_run, resume_command
from hexzero.training import trainer
from hexzero.training.callbacks import Callback
from hexzero.training.progress import Display, summary
from hexzero.training.signals import USER_SIGNALS
from hexzero.training.status import Status


def _require_learning(config: TrainConfig, status: Status) -> None:
    counters, needed = status.counters, config.replay.min_positions
    if counters.step or config.max_steps == 0 or status.signal:
        return
    cause = f"too few for replay.min_positions={needed}"
    if counters.positions >= needed:
        cause = "which had not yet been trained on (see learner.reuse and learner.batch_size)"
    raise RunError(
        f"nothing was learned: the run ended before its first step, after {counters.seconds:.1f} s "
        f"and {counters.positions} positions, {cause}. Give it longer with: "
        f"{resume_command(status.run_dir, config.user_modules())} max_minutes=M"
    )


def _reported(
    config: TrainConfig, overrides: Sequence[str], callbacks: Sequence[Callback], progress: bool
) -> Status:
    overrides = [as_named(text) for text in for_the_run(overrides)]
    with closing(Display(config, overrides)) if progress else nullcontext() as display:
        show = display.show if display else lambda _: None
        status = trainer.train(config, show, callbacks=callbacks, overrides=overrides)
    _require_learning(config, status)
    if progress:
        with suppress(OSError) if status.signal else nullcontext():
            print(*summary(config, status), sep="\n", flush=True)
    return status


def train_as_command(config: TrainConfig, overrides: Sequence[str]) -> Status:
    """Exits if a signal stopped the run."""
    status = _reported(config, overrides, (), True)
    if status.signal in (signal.SIGHUP, signal.SIGPIPE):
        # Python's last flush would fail too, and change the exit status.
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    if status.signal:
        sys.exit(128 + status.signal)
    return status


def train(
    overrides: Sequence[str] | str = (),
    *,
    callbacks: Sequence[Callback] = (),
    config_dir: str | Path | None = None,
    progress: bool = True,
) -> Status:
    """Does what `hexzero train OVERRIDES` does, and returns the run.

    The run has `run_dir`, `counters`, `score`, `checkpoint` and `curves`, and stands for its folder
    wherever a path is taken. On Ctrl-C it is saved, and KeyboardInterrupt is then raised as usual.
    """
    config = compose(overrides, config_dir)
    status = _reported(config, override_texts(overrides, config_dir), callbacks, progress)
    # A program's own handler of a user signal has been called already.
    unhandled = [number for number in USER_SIGNALS if not callable(signal.getsignal(number))]
    if status.signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, *unhandled):
        signal.raise_signal(status.signal)
    return status
