"""run.json: a run's settings, and how each of its starts was made."""

import json
import platform
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hexzero.base.bundled import commit
from hexzero.base.errors import DamagedFileError, InputError
from hexzero.base.storage import Format, text_checksum, write_atomically
from hexzero.config.base import parse
from hexzero.config.retired import upgraded
from hexzero.config.run import TrainConfig

RUN = Format("run", 3)

# These say where a run is kept, not what it is.
PLACE_KEYS = ("run_dir", "resume")

_KEYS = {"format", "format_version", "config", "starts"}
_BLANK = "00000000"


@dataclass(frozen=True)
class Manifest:
    stored: dict[str, Any]  # the settings, as whichever release wrote them
    starts: list[dict[str, Any]]

    @property
    def config(self) -> dict[str, Any]:
        """A copy of them, as this release has them."""
        return upgraded(self.stored)[0]

    @property
    def overrides(self) -> dict[str, str]:
        """What the command lines of all starts named, by key. The latest counts."""
        return named_by(text for start in self.starts for text in start.get("overrides", []))


def named_by(overrides: Iterable[str]) -> dict[str, str]:
    named = dict(text.lstrip("+").partition("=")[::2] for text in overrides)
    return {key: value for key, value in named.items() if key not in PLACE_KEYS}


def label_of(overrides: dict[str, str]) -> str:
    return " ".join(f"{key}={value}" if value else key for key, value in overrides.items())


def this_start(
    step: int, overrides: Sequence[str], device: str, sources: dict[str, Any]
) -> dict[str, Any]:
    packages = {name: version(name) for name in ("hexzero", "torch", "numpy", "torch-geometric")}
    return {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
        "step": step,
        "overrides": list(overrides),
        "device": device,
        "sources": sources,
        "versions": {**packages, "python": platform.python_version()},
        "commit": commit(),
    }


def write_manifest(run_dir: Path, manifest: Manifest) -> None:
    """The checksum is of the file's text, with zeros in its own place."""
    fields = {"format": f"hexzero.{RUN.name}", "format_version": RUN.version, "crc32": _BLANK}
    text = json.dumps(fields | {"config": manifest.stored, "starts": manifest.starts}, indent=2)
    write_atomically(run_dir / "run.json", text.replace(_BLANK, text_checksum(text), 1).encode())


def read_manifest(run_dir: Path) -> Manifest:
    path = run_dir / "run.json"
    try:
        text = path.read_text("utf-8")
        fields = dict(json.loads(text))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, RecursionError):
        raise DamagedFileError(f"{path} is missing or damaged") from None
    claimed, checksum = fields.get("format_version"), fields.pop("crc32", None)

    def written_as(number: object) -> bool:
        restored = text.replace(f'"format_version": {claimed}', f'"format_version": {number}', 1)
        return text_checksum(restored.replace(str(checksum), _BLANK, 1)) == checksum

    RUN.check_digits(path, claimed, written_as)
    RUN.check(path, fields.get("format"), claimed)
    if set(fields) != _KEYS or not isinstance(fields["starts"], list):
        raise DamagedFileError(f"{path} is damaged")
    if checksum is not None and not written_as(claimed):
        raise DamagedFileError(f"{path} is damaged or was edited: its checksum does not match")
    if checksum is None:  # the first release wrote none
        try:
            parse(TrainConfig, fields["config"])
        except InputError as error:
            raise DamagedFileError(f"{path} is damaged ({error})") from None
    return Manifest(fields["config"], fields["starts"])
