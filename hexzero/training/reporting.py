"""What a run says about itself: its curves, and its progress display."""

import errno
import signal
from collections.abc import Callable, Mapping

from hexzero.config import TrainConfig, flatten
from hexzero.runs.manifest import PLACE_KEYS, label_of
from hexzero.training.curves import Curves
from hexzero.training.meters import Meters
from hexzero.training.status import Status

# How a write fails once nobody is reading, and the signal that says the same.
_OUTPUT_GONE: dict[int | None, int] = {errno.EPIPE: signal.SIGPIPE, errno.EIO: signal.SIGHUP}


class Reporter:
    def __init__(self, status: Status, show: Callable[[Status], None]) -> None:
        self._status, self._show = status, show
        self.curves = Curves(status.run_dir / "tensorboard", status.counters.step)
        self.meters = Meters()

    def describe(self, config: TrainConfig, settings: str, overrides: dict[str, str]) -> None:
        """Labels the run in TensorBoard's Text and HParams tabs."""
        step = self._status.counters.step
        values = overrides | flatten(config.model_dump(exclude=set(PLACE_KEYS)))
        simple = {k: v for k, v in values.items() if isinstance(v, bool | int | float | str)}
        self.curves.text(step, "config", settings)
        self.curves.hyperparameters(step, {"overrides": label_of(overrides)} | simple)

    def show(self, activity: str | None = None) -> None:
        """Output that has been closed stops the run as a signal would, so that it saves."""
        status = self._status
        status.activity = activity or status.activity
        try:
            self._show(status)
        except OSError as error:
            if error.errno not in _OUTPUT_GONE:
                raise
            status.signal = status.signal or _OUTPUT_GONE[error.errno]

    def record(self, numbers: Mapping[str, float]) -> None:
        self._status.latest |= numbers
        self.curves.scalars(self._status.counters.step, numbers)

    def due(self) -> bool:
        return self.meters.seconds >= max(5, self._status.counters.seconds / 500)

    def flush(self, totals: Mapping[str, float]) -> None:
        """Adds a point to each curve, from what the meters have gathered since the last."""
        counters = self._status.counters
        progress = {
            "progress/minutes": counters.seconds / 60,
            "progress/games": counters.games,
            "progress/positions": counters.positions,
        }
        self.record({**self.meters.numbers(), **progress, **totals})
        self.meters = Meters()
