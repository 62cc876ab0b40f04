"""Finds a sweep's runs, and gathers those that differ only in their seed."""

import hashlib
import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hexzero._core import State
from hexzero.base.errors import DamagedFileError, InputError
from hexzero.config.base import flatten, parse
from hexzero.config.run import TrainConfig
from hexzero.games import describe
from hexzero.nn.checkpoint import CHECKPOINT, checkpoint_step, run_checkpoints
from hexzero.runs.directory import is_run, run_manifest
from hexzero.runs.manifest import PLACE_KEYS, label_of

log = logging.getLogger(__name__)


class SweptRun:
    def __init__(self, path: Path) -> None:
        manifest = run_manifest(path)
        self.path, self.overrides = path, manifest.overrides
        self.config = parse(TrainConfig, manifest.config)
        self.release = manifest.starts[0]["versions"]["hexzero"] if manifest.starts else None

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


def _marks(run: SweptRun) -> set[object]:
    """Two runs of a setting that share one of these are one trial: a seed, or trained weights."""
    marks: set[object] = {run.config.seed}
    with suppress(DamagedFileError):
        _, weights = CHECKPOINT.read(run_checkpoints(run.path)[-1])
        marks.add(
            hashlib.sha256(b"".join(weights[name].tobytes() for name in sorted(weights))).digest()
        )
    return {(frozenset(run.setting.items()), mark) for mark in marks}


def _without_repeats(runs: Sequence[SweptRun]) -> list[SweptRun]:
    """Of those that repeat each other, the one that got furthest stays."""
    first: dict[object, Path] = {}
    kept = set()
    for run in sorted(runs, key=lambda run: -checkpoint_step(run_checkpoints(run.path)[-1])):
        marks = _marks(run)
        if twin := next((first[mark] for mark in marks if mark in first), None):
            log.warning("%s is a copy or a repeat of %s, and is left out", run.path, twin)
        else:
            first |= dict.fromkeys(marks, run.path)
            kept.add(run.path)
    return [run for run in runs if run.path in kept]


def find_runs(folders: Iterable[Path], game: str | None = None) -> list[SweptRun]:
    """Those of `game` that have a checkpoint, each trial once, in the order of their jobs."""
    runs: dict[Path, SweptRun] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}")
        if not (paths := _run_folders(folder)):
            raise InputError(f"{folder} holds no run; it should be the run_dir of a --multirun")
        for path in paths:
            if not run_checkpoints(path):
                log.warning("%s has no checkpoint yet, and is left out", path)
            elif game in (None, (run := SweptRun(path)).config.game.name):
                runs[path.resolve()] = run
    if len(names := sorted({run.config.game.name for run in runs.values()})) > 1:
        raise InputError(f"the runs are of {' and '.join(names)}: choose one game with --game")
    return _without_repeats(list(runs.values()))


def warn_of_other_rules(runs: Sequence[SweptRun], start: State, options: Mapping[str, Any]) -> None:
    """`options` are those that were asked for, so they are no surprise."""
    if len({tuple((run.config.game.start().options | dict(options)).items()) for run in runs}) > 1:
        log.warning("the runs were trained under different rules; all play %s", describe(start))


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
