"""A run's folder: its lock, its record of itself, its saves and their pruning."""

import logging
import shlex
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hexzero.base.errors import DamagedFileError, InputError
from hexzero.base.storage import PARTIAL_SUFFIX, Arrays, Format, sync_directory, write_atomically
from hexzero.config.base import parse
from hexzero.config.retired import upgraded
from hexzero.config.run import TrainConfig
from hexzero.nn.checkpoint import checkpoint_step, run_checkpoints
from hexzero.runs import config_file
from hexzero.runs.manifest import Manifest, read_manifest, this_start, write_manifest

STATE = Format("state", 3)
STATES_KEPT = 2

log = logging.getLogger(__name__)


def numbered(folder: Path, prefix: str) -> dict[int, Path]:
    """The folder's `prefix-NUMBER.safetensors` files, in order."""
    paths = {p.stem.removeprefix(f"{prefix}-"): p for p in folder.glob(f"{prefix}-*.safetensors")}
    return dict(sorted((int(key), path) for key, path in paths.items() if key.isdecimal()))


def good_states(run_dir: Path) -> Iterator[tuple[Path, dict[str, Any], Arrays]]:
    """Newest first."""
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
        for _, header, _ in good_states(run_dir):
            log.warning("%s; taking the settings from the last save", error)
            return Manifest(header["config"], header.get("starts", []))
        raise InputError(f"{run_dir} is not a run that can be resumed: {error}") from None


def saved_config(run_dir: str | Path) -> TrainConfig:
    """The settings that a run last started with."""
    return parse(TrainConfig, run_manifest(run_dir).config)


def settings_to_resume(name: str) -> dict[str, Any]:
    """Those that the run last started with, and any edits to its config.yaml since."""
    path = Path(name).expanduser()
    if not is_run(path):
        run = next(filter(is_run, path.absolute().parents[:2]), None) if path.exists() else None
        advice = [f"resume={shlex.quote(str(run))} continues the run that it is in"] * bool(run)
        shipped = name.partition(":")[0] == "pretrained"
        if shipped or (path.is_file() and path.suffix == ".safetensors"):
            advice.append(f"init_from={shlex.quote(name)} starts a new run from a checkpoint")
        if advice:
            raise InputError(
                f"resume takes a run's folder, and {name} is none: {'; '.join(advice)}"
            )
    return config_file.edited_config(path, run_manifest(path))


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
        self._damaged: list[Path] = []  # saves that are newer than the newest good one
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

    @cached_property
    def _aside(self) -> Path:
        folder = self.path / "set-aside"
        taken = (int(path.name) for path in folder.glob("*") if path.name.isdecimal())
        return folder / str(max(taken, default=0) + 1)

    def _place_aside(self, path: Path) -> Path:
        # TensorBoard would show any file with that word in its name.
        place = self._aside / str(path.relative_to(self.path)).replace("tfevents", "events")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    def set_aside(self, path: Path) -> None:
        """Moves a file, if it is there, to where nothing reads or prunes it."""
        if path.exists():
            shutil.move(path, self._place_aside(path))

    def _note_edits(self, before: Manifest, config: dict[str, Any]) -> list[str]:
        """Says what became of edits to config.yaml, and gives those in force as overrides."""
        if not config_file.is_edited(self.path, before):
            return []
        path = self.path / config_file.NAME
        used, unused = config_file.fate_of_edits(self.path, before, config)
        shutil.copyfile(path, kept := self._place_aside(path))
        fates = {"Using": used, "Not using the edit of": unused}
        told = "".join(f"{fate} {', '.join(keys)}. " for fate, keys in fates.items() if keys)
        log.warning("%s was edited. %sThe edited file is kept as %s", path, told, kept)
        return used

    def record_start(
        self,
        config: TrainConfig,
        step: int,
        overrides: Sequence[str] = (),
        device: str = "",
        sources: dict[str, Any] | None = None,
    ) -> None:
        """Notes the settings, versions and commit."""
        values, resumed = config.model_dump(), is_run(self.path)
        before = run_manifest(self.path) if resumed else self.manifest
        if retired := upgraded(before.stored)[1]:
            log.warning("%s goes on without %s: see CHANGELOG.md", self.path, " and ".join(retired))
        overrides = [*self._note_edits(before, values), *overrides]
        start = this_start(step, overrides, device, sources or {})
        self.manifest = Manifest(values, [*before.starts, start])
        settings = config_file.text_of(self.manifest)
        if not resumed:
            write_manifest(self.path, self.manifest)  # only this file makes the folder a run
        # Left stale by a crash, it would pass for an edit that undoes this start's changes.
        write_atomically(self.path / config_file.NAME, settings.encode())
        if resumed:
            write_manifest(self.path, self.manifest)
        for folder in ("checkpoints", "state", "replay", "tensorboard"):
            (self.path / folder).mkdir(exist_ok=True)
        sync_directory(self.path)

    def newest_state(self) -> tuple[dict[str, Any], Arrays] | None:
        for path, header, arrays in good_states(self.path):
            saves = list(numbered(self.path / "state", "state").values())
            self._damaged = saves[saves.index(path) + 1 :]
            return header, arrays
        if numbered(self.path / "state", "state") or run_checkpoints(self.path):
            raise InputError(
                f"{self.path} has no undamaged save to resume from; "
                f"init_from={self.path} starts a new run from its newest checkpoint"
            )
        return None

    def rewind(self, step: int, shard: int) -> None:
        """Sets aside what came after the newest good save, whose step and last shard these are."""
        later = [path for path in run_checkpoints(self.path) if checkpoint_step(path) > step]
        later += (p for n, p in numbered(self.path / "replay", "shard").items() if n > shard)
        if self._damaged:  # the curves are about to lose a whole save's worth, or more
            for path in (self.path / "tensorboard").glob("*tfevents*"):
                shutil.copyfile(path, self._place_aside(path))
            log.warning("going back to step %d; what came after it is in %s", step, self._aside)
        for path in (*later, *self._damaged):
            self.set_aside(path)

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
