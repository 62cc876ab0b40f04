"""What a run takes from outside its folder: first weights, a teacher or records.

Those may move on, vanish, or have been named from another folder, by the time that it resumes.
"""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import DamagedFileError, InputError
from hexzero.config.run import TrainConfig
from hexzero.nn.checkpoint import (
    CHECKPOINT,
    Checkpoint,
    load_checkpoint,
    save_checkpoint,
    weights_of,
)
from hexzero.runs.directory import RunDirectory, numbered, run_manifest
from hexzero.runs.lessons import RecordedGames
from hexzero.runs.manifest import Manifest

TEACHER = "teacher.safetensors"

log = logging.getLogger(__name__)


class Sources:
    """`named` are the keys on this start's command line. `notes` are for run.json."""

    def __init__(self, config: TrainConfig, named: Collection[str] = ()) -> None:
        self._config, self._named = config, named
        self._run = Path(config.resume).expanduser() if config.resume else None
        before = run_manifest(self._run) if self._run else Manifest({}, [])
        self._last: dict[str, Any] = before.starts[-1].get("sources", {}) if before.starts else {}
        self.notes: dict[str, Any] = {"paths": {}}
        saved = self._run is not None and bool(numbered(self._run / "state", "state"))
        self.init_from = None
        if config.init_from is not None and not saved:
            self.init_from = self._locate("init_from", config.init_from)
        self._new_teacher: Checkpoint | None = None
        self.teacher = self.records = None
        if config.teacher is not None:
            had_it = saved and before.config.get("teacher") == config.teacher
            teacher = self._kept_teacher() or self._take_teacher(config.teacher, had_it)
            self.teacher = teacher.network
        if config.records:
            self.records = self._read_records(before.config.get("records") == config.records)

    def _locate(self, key: str, name: str) -> str:
        """A path means what it did when it was typed, unless nothing is there any longer."""
        if key != "records" and name.partition(":")[0] == "pretrained":
            return name
        earlier = self._last.get("paths", {}).get(name)
        if earlier and key not in self._named and Path(earlier).exists():
            self.notes["paths"][name] = earlier
            return str(earlier)
        self.notes["paths"][name] = str(Path(name).expanduser().absolute())
        return name

    def _kept_teacher(self) -> Checkpoint | None:
        if self._run is None or not (path := self._run / TEACHER).exists():
            return None
        try:
            if CHECKPOINT.read(path)[0]["training"].get("named") != self._config.teacher:
                return None
        except DamagedFileError as error:
            raise InputError(f"{error}. Delete it to take the teacher anew") from None
        if "teacher" in self._named:
            log.warning("the run keeps its copy of the teacher; delete %s to take it anew", path)
        return load_checkpoint(path)

    def _take_teacher(self, name: str, had_it: bool) -> Checkpoint:
        game = self._config.game.name
        try:
            teacher = load_checkpoint(checkpoint_named(self._locate("teacher", name), game))
        except InputError as error:
            raise InputError(f"teacher={name}: {error}") from None
        if (its := teacher.network.spec.game.name) != game:
            raise InputError(f"teacher={name} plays {its}, not {game}")
        if had_it:
            log.warning("the run has no copy of its teacher, and takes %s as it is now", name)
        self._new_teacher = Checkpoint(teacher.network, teacher.training | {"named": name})
        return teacher

    def _read_records(self, same_names: bool) -> RecordedGames:
        paths = [self._locate("records", name) for name in self._config.records]
        records = RecordedGames(self._config.model_copy(update={"records": paths}))
        self.notes["records"] = records.checksum
        if same_names and self._last.get("records", records.checksum) != records.checksum:
            log.warning(
                "the games in %s have changed since the run last started; "
                "it goes on with those that are there now",
                ", ".join(paths),
            )
        return records

    def keep(self, directory: RunDirectory) -> None:
        """Copies a new teacher into the run."""
        if self._new_teacher:
            network, training = self._new_teacher
            directory.set_aside(directory.path / TEACHER)
            save_checkpoint(directory.path / TEACHER, network.spec, weights_of(network), **training)
