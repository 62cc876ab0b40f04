"""The probe's verdicts, kept on disk. Losing one only costs the seconds to probe again."""

import hashlib
import importlib.util
import inspect
import json
import os
import platform
import sys
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import torch

from hexzero._core import State, kernel_names
from hexzero.config.device import FastPath
from hexzero.devices import fast_paths, gpus
from hexzero.devices.device import CPU, device_name
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec

Failures = dict[FastPath, str]  # with the reason for each

FAILURE_SECONDS = 24 * 3600  # its cause may be mended unseen, as by installing a compiler


def _user_files(spec: NetworkSpec) -> list[Path]:
    """Those that define the network's layers. Building it refuses a module not vouched for."""
    if not spec.user_modules():
        return []
    with torch.random.fork_rng(devices=[]):
        names = {kind.__module__ for m in Network(spec).modules() for kind in type(m).__mro__}
    files = (Path(getattr(sys.modules.get(name), "__file__", None) or "") for name in names)
    return sorted(filter(Path.is_file, files))


def _code(spec: NetworkSpec) -> list[tuple[str, int, int]]:
    files = [*_user_files(spec), Path(inspect.getfile(State)), Path(torch.__file__)]
    files += sorted(Path(__file__).parents[1].rglob("*.py"))
    if (triton := importlib.util.find_spec("triton")) and triton.origin:
        files.append(Path(triton.origin))
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]


def place_of(spec: NetworkSpec, device: torch.device, off: Collection[FastPath]) -> Path:
    """A file whose name changes with anything that the checks depend on."""
    facts = (
        (_code(spec), str(torch.__version__), platform.python_version(), platform.release()),
        (device_name(CPU), kernel_names()),
        (str(device), device_name(device), gpus.installed() if device.type == "cuda" else None),
        (spec.model_dump_json(), sorted(off)),
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return cache / "hexzero" / "probes" / hashlib.sha256(repr(facts).encode()).hexdigest()


def recall(place: Path) -> Failures | None:
    with suppress(OSError, ValueError):
        found = json.loads(place.read_bytes())
        fresh = time.time() - place.stat().st_mtime < FAILURE_SECONDS
        if isinstance(found, dict) and (fresh or not found):
            return {path: str(found[path]) for path in sorted(fast_paths.named(found))}
    return None


def remember(place: Path, failures: Failures) -> None:
    with suppress(OSError):
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(json.dumps(failures))
