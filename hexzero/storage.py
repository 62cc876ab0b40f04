"""Files that are whole or absent, carry a format version, and hold no code."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from hexzero.errors import DamagedFileError, InputError

Arrays = dict[str, NDArray[Any]]

PARTIAL_SUFFIX = ".partial"


def sync_directory(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash at any moment, `path` holds either what it held before or all of `data`."""
    partial = path.with_name(f".{path.name.replace('tfevents', 'events')}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
    sync_directory(path.parent)


def _checksum(header: str, arrays: Mapping[str, NDArray[Any]]) -> str:
    total = zlib.crc32(header.encode())
    for name in sorted(arrays):
        total = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), total))
    return f"{total:08x}"


@dataclass(frozen=True)
class Format:
    """One kind of file: safetensors whose metadata has its name, version, header and checksum."""

    name: str
    version: int

    def check(self, path: Path, name: object, version: object) -> None:
        if name != f"hexzero.{self.name}":
            raise InputError(f"{path} is not a hexzero {self.name} file")
        if not (str(version).isdecimal() and len(str(version)) < 10 and int(str(version)) > 0):
            raise DamagedFileError(f"{path} has no valid format version")
        if int(str(version)) > self.version:
            raise InputError(
                f"{path} has {self.name} format version {version}, from a newer hexzero; "
                f"this one reads up to version {self.version}"
            )

    def write(self, path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
        text = json.dumps(header, allow_nan=False)
        metadata = {
            "format": f"hexzero.{self.name}",
            "format_version": str(self.version),
            "header": text,
            "crc32": _checksum(text, arrays),
        }
        contiguous = {name: np.require(array, requirements="C") for name, array in arrays.items()}
        write_atomically(path, safetensors.numpy.save(contiguous, metadata))

    def read(self, path: Path) -> tuple[dict[str, Any], Arrays]:
        """safetensors checks every claimed size against the file's before it allocates."""
        if not path.is_file():
            raise InputError(f"there is no {self.name} file at {path}")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                metadata = file.metadata() or {}
                self.check(path, metadata.get("format"), metadata.get("format_version"))
                names = file.keys()
                arrays = {name: file.get_tensor(name) for name in names}
        except (safetensors.SafetensorError, TypeError) as error:
            raise DamagedFileError(
                f"{path} is truncated, damaged or not a {self.name} file ({error})"
            ) from None
        text = metadata.get("header", "")
        if _checksum(text, arrays) != metadata.get("crc32"):
            raise DamagedFileError(f"{path} is damaged: its checksum does not match")
        try:
            return dict(json.loads(text)), arrays
        except (ValueError, TypeError, RecursionError):
            raise DamagedFileError(f"{path} is damaged: its header is not a JSON object") from None
