"""TensorBoard event files. Writes are synchronous, so a full disk is noticed where it happens."""

import io
import math
import os
import struct
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary as summaries

from hexzero.base.storage import write_atomically

_PATTERN = "events.out.tfevents.*"
_LAYOUT = {
    "Strength": {
        "Score against heuristic, with its 95% interval": [
            "Margin",
            ["heuristic/score", "heuristic/score_low", "heuristic/score_high"],
        ],
        "Elo above heuristic, with its 95% limits": ["Multiline", ["elo/rating"]],
    }
}


def _events(data: bytes) -> Iterator[tuple[Any, int]]:
    """Each whole event, with the offset at which it ends. A crash may leave a torn one last."""
    offset = 0
    while offset + 12 <= len(data):
        end = offset + 16 + struct.unpack_from("<Q", data, offset)[0]
        if end > len(data) or end == offset + 16:
            return
        try:
            event = Event.FromString(data[offset + 12 : end - 4])
        except DecodeError:
            return
        yield event, end
        offset = end


def read_events(folder: Path) -> Iterator[Any]:
    """In the order written."""
    for path in sorted(folder.glob(_PATTERN)):
        yield from (event for event, _ in _events(path.read_bytes()))


class EventFile:
    """Within a tag, steps only rise."""

    def __init__(self, folder: Path, step: int) -> None:
        """Cuts away what was logged after `step`, which a crash has undone."""
        self._last: dict[str, int] = {}
        earlier = sorted(folder.glob(_PATTERN))
        for path in earlier:
            data, keep = path.read_bytes(), 0
            for event, end in _events(data):
                if event.step > step:
                    break
                keep = end
                self._last |= {value.tag: event.step for value in event.summary.value}
            if keep < len(data):
                write_atomically(path, data[:keep])
        # TensorBoard reads files in the order of their names.
        name = f"events.out.tfevents.{int(time.time())}.{len(earlier):05}"
        self._path = folder / max([name, *(f"{path.name}.1" for path in earlier[-1:])])
        self._append(Event(wall_time=time.time(), file_version="brain.Event:2"))
        if not earlier:
            self._write(step, summaries.custom_scalars(_LAYOUT).value)

    def _append(self, event: Any) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(event.SerializeToString())
        with self._path.open("ab") as file:
            file.write(record.getvalue())
            file.flush()
            os.fsync(file.fileno())

    def _write(self, step: int, values: Any) -> None:
        if fresh := [value for value in values if self._last.get(value.tag, -1) < step]:
            self._last |= {value.tag: step for value in fresh}
            self._append(Event(wall_time=time.time(), step=step, summary=Summary(value=fresh)))

    def scalars(self, step: int, numbers: Mapping[str, float]) -> None:
        finite = {tag: number for tag, number in numbers.items() if math.isfinite(number)}
        self._write(step, [Summary.Value(tag=t, simple_value=n) for t, n in finite.items()])

    def picture(self, step: int, tag: str, png: bytes) -> None:
        width, height = struct.unpack_from(">II", png, 16)
        image = Summary.Image(width=width, height=height, colorspace=4, encoded_image_string=png)
        self._write(step, [Summary.Value(tag=tag, image=image)])

    def text(self, step: int, tag: str, text: str) -> None:
        """Indented, so that Markdown shows it as it is."""
        block = "".join(f"    {line}\n" for line in text.splitlines())
        self._write(step, summaries.text(tag, block).value)

    def hyperparameters(self, step: int, values: Mapping[str, Any]) -> None:
        """For the HParams tab, which takes its metrics from the curves."""
        self._write(step, hparams_pb(dict(values)).value)
