"""hexzero.train: from overrides to a finished run."""

import signal
from collections.abc import Sequence
from pathlib import Path

from hexzero.recipes.composing import compose, override_texts
from hexzero.recipes.overrides import as_named, for_the_run
from hexzero.training.callbacks import Callback
from hexzero.training.progress import train_and_report
from hexzero.training.signals import USER_SIGNALS
from hexzero.training.status import Status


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
    named = [as_named(text) for text in for_the_run(override_texts(overrides, config_dir))]
    status = train_and_report(config, callbacks, named, progress)
    # A program's own handler of a user signal has been called already.
    unhandled = [number for number in USER_SIGNALS if not callable(signal.getsignal(number))]
    if status.signal in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, *unhandled):
        signal.raise_signal(status.signal)
    return status
