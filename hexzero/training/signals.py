"""Signals, held back until the run has reached a point at which it can save."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hexzero.training.status import Status

# A launcher such as submitit handles one of these by queueing the job again and exiting.
LAUNCHER_SIGNALS = (signal.SIGUSR1, signal.SIGUSR2)


@contextmanager
def stopping_on_signals(status: Status, ask_for_save: Callable[[], None]) -> Iterator[None]:
    """Notes the signal in `status`. A launcher's own handler runs once the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def note(number: int, _: object) -> None:
        if number == signal.SIGTERM and "SUBMITIT_EXECUTOR" in os.environ:
            ask_for_save()  # submitit's jobs outlast SIGTERM, to be requeued by the next signal
        elif status.signal not in LAUNCHER_SIGNALS:
            status.signal = number

    watched = [signal.SIGINT, signal.SIGTERM]
    watched += [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)  # not nohup
    watched += [number for number in LAUNCHER_SIGNALS if callable(signal.getsignal(number))]
    previous = {number: signal.signal(number, note) for number in watched}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if status.signal in LAUNCHER_SIGNALS:
        signal.raise_signal(status.signal)
