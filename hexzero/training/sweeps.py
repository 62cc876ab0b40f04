"""Finds a sweep's runs, and gathers those that differ only in their seed."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hexzero.config import TrainConfig, parse
from hexzero.errors import InputError
from hexzero.nn.checkpoint import run_checkpoints
from hexzero.training.manifest import PLACE_KEYS, label_of
from hexzero.training.run_directory import is_run, run_manifest
from hexzero.training.starting import flatten

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SweptRun:
    path: Path
    config: TrainConfig
    overrides: dict[str, str]

    @property
    def setting(self) -> dict[str, str]:
        """Every key that makes it the experiment that it is, and not just a repeat."""
        values = flatten(self.config.model_dump(exclude={"seed", *PLACE_KEYS}))
        return {k: v if isinstance(v, str) else json.dumps(v) for k, v in values.items()}


@dataclass(frozen=True)
class Setting:
    overrides: dict[str, str]  # those in which it differs from the others
    runs: list[SweptRun]

    @property
    def label(self) -> str:
        return label_of(self.overrides) or "(no overrides)"


def _run_folders(folder: Path) -> list[Path]:
    if is_run(folder):
        return [folder]
    inner = (path for path in folder.iterdir() if path.is_dir() and not path.is_symlink())
    linked = (path for path in folder.iterdir() if path.is_symlink() and is_run(path))
    in_order = sorted([*inner, *linked], key=lambda path: (len(path.name), path.name))
    return [run for path in in_order for run in _run_folders(path)]


def find_runs(folders: Iterable[Path]) -> list[SweptRun]:
    """Those that have a checkpoint, in the order of their job numbers."""
    runs: dict[Path, SweptRun] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        if not (paths := _run_folders(folder)):
            raise InputError(f"{folder} holds no run; it should be the run_dir of a --multirun")
        for path in paths:
            if not run_checkpoints(path):
                log.warning("%s has no checkpoint yet, and is left out", path)
                continue
            manifest = run_manifest(path)
            config = parse(TrainConfig, manifest.config)
            runs[path.resolve()] = SweptRun(path, config, manifest.overrides)
    return list(runs.values())


def _differing(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    keys = dict.fromkeys(key for row in rows for key in row if key != "seed")
    varied = [key for key in keys if len({row.get(key) for row in rows}) > 1]
    return [{key: row[key] for key in varied if key in row} for row in rows]


def settings_among(runs: Sequence[SweptRun]) -> list[Setting]:
    """Runs are pooled by their resolved settings, so an edited config file cannot mix them up."""
    pools: dict[frozenset[tuple[str, str]], list[SweptRun]] = {}
    for run in runs:
        pools.setdefault(frozenset(run.setting.items()), []).append(run)
    firsts = [pool[0] for pool in pools.values()]
    names = _differing([run.overrides for run in firsts])
    if len(set(map(label_of, names))) < len(names):  # the first release recorded no overrides
        names = _differing([run.setting for run in firsts])
    return [Setting(name, pool) for name, pool in zip(names, pools.values(), strict=True)]
