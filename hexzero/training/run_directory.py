"""A run's folder: its lock, its record of itself, its saves and their pruning."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from hexzero.config import TrainConfig
from hexzero.errors import DamagedFileError, InputError
from hexzero.nn.checkpoint import checkpoint_step, run_checkpoints
from hexzero.storage import PARTIAL_SUFFIX, Arrays, Format, sync_directory, write_atomically
from hexzero.training.manifest import RUN as RUN
from hexzero.training.manifest import Manifest, label_of, read_manifest, this_start, write_manifest

STATE = Format("state", 2)
STATES_KEPT = 2

log = logging.getLogger(__name__)


def numbered(folder: Path, prefix: str) -> dict[int, Path]:
    """The folder's `prefix-NUMBER.safetensors` files, in order."""
    paths = {p.stem.removeprefix(f"{prefix}-"): p for p in folder.glob(f"{prefix}-*.safetensors")}
    return dict(sorted((int(key), path) for key, path in paths.items() if key.isdecimal()))


def _good_states(run_dir: Path) -> Iterator[tuple[Path, dict[str, Any], Arrays]]:
    for path in reversed(numbered(run_dir / "state", "state").values()):
        try:
            version, header, arrays = STATE.read_versioned(path)
            yield path, header | {"format_version": version}, arrays
        except DamagedFileError as error:
            log.warning("%s; falling back to the save before it", error)


def run_manifest(run_dir: str | Path) -> Manifest:
    """From run.json, or from its copy in the last good save."""
    run_dir = Path(run_dir)
    try:
        return read_manifest(run_dir)
    except DamagedFileError as error:
        for _, header, _ in _good_states(run_dir):
            log.warning("%s; taking the settings from the last save", error)
            return Manifest(header["config"], header.get("starts", []))
        raise InputError(f"{run_dir} is not a run that can be resumed: {error}") from None


def saved_config(run_dir: str | Path) -> dict[str, Any]:
    """The settings that a run last started with."""
    return run_manifest(run_dir).config


def is_run(path: Path) -> bool:
    return (path / "run.json").exists() or bool(numbered(path / "state", "state"))


def require_unused(path: Path) -> None:
    ours = {".lock", f".run.json{PARTIAL_SUFFIX}"}
    if path.exists() and (not path.is_dir() or {entry.name for entry in path.iterdir()} - ours):
        advice = f", or continue it with resume={shlex.quote(str(path))}" * is_run(path)
        raise InputError(
            f"{path} already exists and is never overwritten: choose another run_dir{advice}"
        )


class RunDirectory:
    """Holds the folder's lock until closed. The system frees it if the process dies."""

    def __init__(self, path: Path, resume: bool) -> None:
        self.path = path
        self.manifest = Manifest({}, [])
        if not resume:
            require_unused(path)
            path.mkdir(parents=True, exist_ok=True)
            sync_directory(path.resolve().parent)
        self._lock = FileLock(path / ".lock", timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{path} is in use by another trainer") from None
        if not resume:
            require_unused(path)
        for leftover in path.rglob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()

    def close(self) -> None:
        self._lock.release()

    def record_start(
        self, config: TrainConfig, step: int, overrides: Sequence[str] = (), device: str = ""
    ) -> str:
        """Notes the settings, versions and commit, and returns the settings as YAML."""
        starts = run_manifest(self.path).starts if is_run(self.path) else []
        self.manifest = Manifest(
            config.model_dump(), [*starts, this_start(step, overrides, device)]
        )
        write_manifest(self.path, self.manifest)
        settings = yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)
        if label := label_of(self.manifest.overrides):
            settings = f"# {' '.join(label.split())}\n{settings}"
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
