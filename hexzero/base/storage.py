"""Files that are whole or absent, carry a format version, and hold no code."""

import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from hexzero.base.errors import DamagedFileError, InputError

Arrays = dict[str, NDArray[Any]]

PARTIAL_SUFFIX = ".partial"


def sync_directory(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """After a crash at any moment, `path` holds either what it held before or all that is written.

    A link is followed, and a file that is replaced keeps its mode.
    """
    target = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
        with path.open("wb") as file:
            yield file
        return
    partial = target.with_name(f".{target.name.replace('tfevents', 'events')}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
    sync_directory(target.parent)


def write_atomically(path: Path, data: bytes) -> None:
    with atomic_file(path) as file:
        file.write(data)


def _is_same_file(path: Path, source: str | Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if source == "-" else Path(source).stat())
    except (OSError, ValueError):  # such as a player's name, or a game given as the argument
        return False


def check_output(path: Path, force: bool = False, inputs: Iterable[str | Path] = ()) -> None:
    """For a command to call before its work. Only `force` lets it replace a file that is there.

    None of its `inputs` is ever replaced. Among them, `-` is standard input.
    """
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file")
    if not folder.is_dir():
        raise InputError(f"{path}: there is no folder {folder}")
    if any(_is_same_file(path, source) for source in inputs):
        raise InputError(f"{path} is this command's own input: choose another name")
    if path.is_file() and not force:
        raise InputError(f"{path} already exists: choose another name, or replace it with --force")


def _checksum(header: str, arrays: Mapping[str, NDArray[Any]]) -> str:
    total = zlib.crc32(header.encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), total))
    return f"{total:08x}"


def text_checksum(text: str) -> str:
    return _checksum(text, {})


def _layout_checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    return text_checksum(
        json.dumps([(n, a.dtype.name, a.shape) for n, a in sorted(arrays.items())])
    )


@dataclass(frozen=True)
class Format:
    """One kind of file: safetensors whose metadata has its name, version, header and checksums."""

    name: str
    version: int

    def check(self, path: Path, name: object, version: object) -> None:
        if name != f"hexzero.{self.name}":
            raise DamagedFileError(f"{path} is damaged, or is not a hexzero {self.name} file")
        if not (str(version).isdecimal() and len(str(version)) < 10 and int(str(version)) > 0):
            raise DamagedFileError(f"{path} has no valid format version")
        if int(str(version)) > self.version:
            raise InputError(
                f"{path} has {self.name} format version {version}, from a newer hexzero; "
                f"this one reads up to version {self.version}"
            )

    def check_digits(self, path: Path, claimed: object, written_as: Callable[[int], bool]) -> None:
        """Tells a damaged digit from another version, by a checksum that fits a known one."""
        for known in range(1, self.version + 1):
            one_slip = str(known) != str(claimed) and len(str(known)) == len(str(claimed))
            if one_slip and written_as(known):
                raise DamagedFileError(
                    f"{path} is damaged: it was written as version {known}, and says {claimed}"
                )

    def _stamp(self, version: int) -> str:
        return text_checksum(f"hexzero.{self.name} {version}")

    def write(self, path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
        text = json.dumps(header, allow_nan=False)
        metadata = {
            "format": f"hexzero.{self.name}",
            "format_version": str(self.version),
            "format_crc32": self._stamp(self.version),
            "layout_crc32": _layout_checksum(arrays),
            "header": text,
            "crc32": _checksum(text, arrays),
        }
        contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
        write_atomically(path, safetensors.numpy.save(contiguous, metadata))

    def read(self, path: Path) -> tuple[dict[str, Any], Arrays]:
        return self.read_versioned(path)[1:]

    def read_versioned(self, path: Path) -> tuple[int, dict[str, Any], Arrays]:
        """safetensors checks every claimed size against the file's before it allocates."""
        if not path.is_file():
            raise InputError(f"there is no {self.name} file at {path}")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                version = metadata.get("format_version")
                # Only version 1 was ever written without this checksum, or the layout's.
                stamp = metadata.get("format_crc32", self._stamp(1))
                self.check_digits(path, version, lambda known: stamp == self._stamp(known))
                self.check(path, metadata.get("format"), version)
                names = file.keys()
                arrays = {name: file.get_tensor(name) for name in names}
        except (safetensors.SafetensorError, TypeError) as error:
            raise DamagedFileError(
                f"{path} is truncated, damaged or not a {self.name} file ({error})"
            ) from None
        text, layout = metadata.get("header", ""), _layout_checksum(arrays)
        expected = metadata.get("crc32"), metadata.get("layout_crc32", layout)
        if (_checksum(text, arrays), layout) != expected:
            raise DamagedFileError(f"{path} is damaged: its checksum does not match")
        try:
            return int(str(version)), dict(json.loads(text)), arrays
        except (ValueError, TypeError, RecursionError):
            raise DamagedFileError(f"{path} is damaged: its header is not a JSON object") from None
