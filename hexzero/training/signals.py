"""Signals, held back until the run has reached a point at which it can save."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hexzero.training.status import Status

# Schedulers warn of a job's end with one of these.
USER_SIGNALS = (signal.SIGUSR1, signal.SIGUSR2)


@contextmanager
def stopping_on_signals(status: Status, ask_for_save: Callable[[], None]) -> Iterator[None]:
    """Notes the signal in `status`.

    A launcher such as submitit handles a user signal by queueing the job again and exiting. Its
    handler runs once the block has ended.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    launchers = {number for number in USER_SIGNALS if callable(signal.getsignal(number))}
    # submitit's jobs outlast these, to be requeued by its own signal.
    outlasted = {signal.SIGTERM, *USER_SIGNALS} - launchers

    def note(number: int, _: object) -> None:
        if number in outlasted and "SUBMITIT_EXECUTOR" in os.environ:
            ask_for_save()
        elif status.signal not in launchers:
            status.signal = number

    watched = [signal.SIGINT, signal.SIGTERM, *USER_SIGNALS]
    watched += [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)  # not nohup
    previous = {number: signal.signal(number, note) for number in watched}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if status.signal and status.signal in launchers:
        signal.raise_signal(status.signal)
