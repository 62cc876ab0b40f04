"""Time limits for calls that block in other threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Alarm:
    seconds_left: float
    action: Callable[[], None]
    rang: bool = False


class Watchdog:
    """It counts its own ticks, so time in which this whole process was suspended does not count."""

    def __init__(self, tick: float) -> None:
        self._tick = tick
        self._alarms: set[Alarm] = set()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    @contextmanager
    def limit(self, seconds: float, action: Callable[[], None]) -> Iterator[Alarm]:
        """Calls `action`, from another thread, if the block lasts longer than `seconds`."""
        alarm = Alarm(seconds, action)
        self._alarms.add(alarm)
        try:
            yield alarm
        finally:
            self._alarms.discard(alarm)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(timeout=5)

    def _watch(self) -> None:
        while not self._closed.wait(self._tick):
            for alarm in self._alarms.copy():
                alarm.seconds_left -= self._tick
                if alarm.seconds_left < 0 and not alarm.rang:
                    alarm.rang = True
                    alarm.action()
