"""A run's folder: its lock, its record of itself, its saves and their pruning."""

import json
import logging
import platform
import subprocess
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from hexzero.config import TrainConfig
from hexzero.errors import DamagedFileError, InputError
from hexzero.nn.checkpoint import checkpoint_step, run_checkpoints
from hexzero.storage import PARTIAL_SUFFIX, Arrays, Format, sync_directory, write_atomically

RUN = Format("run", 1)
STATE = Format("state", 1)
STATES_KEPT = 2

log = logging.getLogger(__name__)


def numbered(folder: Path, prefix: str) -> dict[int, Path]:
    """The folder's `prefix-NUMBER.safetensors` files, in order."""
    paths = {p.stem.removeprefix(f"{prefix}-"): p for p in folder.glob(f"{prefix}-*.safetensors")}
    return dict(sorted((int(key), path) for key, path in paths.items() if key.isdecimal()))


def _commit() -> str | None:
    checkout = Path(__file__).resolve().parents[2]
    if not (checkout / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        found = subprocess.run(command, cwd=checkout, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return found.stdout.strip() or None


def _read_manifest(run_dir: Path) -> dict[str, Any]:
    path = run_dir / "run.json"
    try:
        manifest = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError):
        raise DamagedFileError(f"{path} is missing or damaged") from None
    RUN.check(path, manifest.get("format"), manifest.get("format_version"))
    if not isinstance(manifest.get("config"), dict) or not isinstance(manifest.get("starts"), list):
        raise DamagedFileError(f"{path} is damaged")
    return manifest


def _good_states(run_dir: Path) -> Iterator[tuple[Path, dict[str, Any], Arrays]]:
    for path in reversed(numbered(run_dir / "state", "state").values()):
        try:
            yield path, *STATE.read(path)
        except DamagedFileError as error:
            log.warning("%s; falling back to the save before it", error)


def saved_config(run_dir: str | Path) -> dict[str, Any]:
    """The settings that a run last started with."""
    run_dir = Path(run_dir)
    try:
        return _read_manifest(run_dir)["config"]
    except DamagedFileError as error:
        for _, header, _ in _good_states(run_dir):
            log.warning("%s; taking the settings from the last save", error)
            return header["config"]
        raise InputError(f"{run_dir} is not a run that can be resumed: {error}") from None


class RunDirectory:
    """Holds the folder's lock until closed. The system frees it if the process dies."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path = path
        if not resume:
            self._require_unused()
            path.mkdir(parents=True, exist_ok=True)
            sync_directory(path.resolve().parent)
        self._lock = FileLock(path / ".lock", timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{path} is in use by another trainer") from None
        if not resume:
            self._require_unused()
        for leftover in path.rglob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()

    def _require_unused(self) -> None:
        if not self.path.exists():
            return
        ours = {".lock", f".run.json{PARTIAL_SUFFIX}"}
        if not self.path.is_dir() or {entry.name for entry in self.path.iterdir()} - ours:
            raise InputError(
                f"{self.path} already exists and is never overwritten: "
                f"choose another run_dir, or continue it with resume={self.path}"
            )

    def close(self) -> None:
        self._lock.release()

    def record_start(self, config: TrainConfig, step: int) -> str:
        """Notes the settings, versions and commit, and returns the settings as YAML."""
        try:
            starts = _read_manifest(self.path)["starts"]
        except DamagedFileError:
            starts = []
        packages = {
            name: version(name) for name in ("hexzero", "torch", "numpy", "torch-geometric")
        }
        start = {
            "time": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "step": step,
            "versions": {**packages, "python": platform.python_version()},
            "commit": _commit(),
        }
        manifest = {
            "format": f"hexzero.{RUN.name}",
            "format_version": RUN.version,
            "config": config.model_dump(),
            "starts": [*starts, start],
        }
        write_atomically(self.path / "run.json", json.dumps(manifest, indent=2).encode())
        settings = yaml.safe_dump(config.model_dump(), sort_keys=False)
        write_atomically(self.path / "config.yaml", settings.encode())
        for folder in ("checkpoints", "state", "replay", "tensorboard"):
            (self.path / folder).mkdir(exist_ok=True)
        sync_directory(self.path)
        return settings

    def newest_state(self) -> tuple[dict[str, Any], Arrays] | None:
        """Damaged newer saves are renamed, so that they never count among those kept."""
        paths = list(numbered(self.path / "state", "state").values())
        for path, header, arrays in _good_states(self.path):
            for damaged in paths[paths.index(path) + 1 :]:
                damaged.replace(damaged.with_suffix(".damaged"))
            return header, arrays
        if paths or run_checkpoints(self.path):
            raise InputError(
                f"{self.path} has no undamaged save to resume from; "
                f"init_from={self.path} starts a new run from its newest checkpoint"
            )
        return None

    def write_state(self, header: dict[str, Any], arrays: Arrays) -> None:
        folder = self.path / "state"
        saves = numbered(folder, "state")
        STATE.write(folder / f"state-{max(saves, default=0) + 1:06}.safetensors", header, arrays)
        for old in list(saves.values())[: 1 - STATES_KEPT]:
            old.unlink()

    def checkpoint_path(self, step: int) -> Path:
        return self.path / "checkpoints" / f"step-{step:08}.safetensors"

    def prune_checkpoints(self, keep: int) -> None:
        """Thins them where they are densest. The first, the last two and `best` always stay."""
        paths = run_checkpoints(self.path)
        while len(paths) > keep:
            steps = [checkpoint_step(path) for path in paths]
            paths.pop(
                min(range(1, len(paths) - 2), key=lambda i: steps[i + 1] - steps[i - 1])
            ).unlink()
