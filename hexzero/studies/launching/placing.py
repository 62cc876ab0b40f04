"""Gives each job of a sweep its run: the one that has its settings already, or a new one."""

import itertools
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hexzero.base.bundled import VERSION
from hexzero.base.errors import DamagedFileError, InputError
from hexzero.config.base import differences, flatten, parse
from hexzero.config.run import TrainConfig
from hexzero.recipes.overrides import as_named
from hexzero.runs.directory import STATE, is_run, numbered, require_unused
from hexzero.runs.manifest import PLACE_KEYS, named_by
from hexzero.studies.sweeps import SweptRun
from hexzero.training.budget import Budget, Counters
from hexzero.training.curves import read_curves

BUDGET_KEYS = ("max_minutes", "max_steps", "max_positions")
_SET_OTHERS = ("init_from", "model.", "auxiliary", "learner.schedule")  # as a group's file does


def settings_but(config: TrainConfig, keys: Collection[str] = ()) -> dict[str, Any]:
    """Flat, and without these keys or any below them."""
    left_out = tuple(f"{key}." for key in (*PLACE_KEYS, *keys))
    values = flatten(config.model_dump(mode="json"))
    return {key: value for key, value in values.items() if not f"{key}.".startswith(left_out)}


@dataclass(frozen=True)
class Job:
    config: TrainConfig
    texts: list[str]  # its overrides, as Hydra has them
    interpolated: list[str]  # keys that take their values from others
    folder: Path  # the sweep's
    path: Callable[[int], Path]  # of a new run with this number

    @property
    def overrides(self) -> dict[str, str]:
        return named_by(map(as_named, self.texts))


class Run(SweptRun):
    def _counters(self) -> Counters | None:
        try:
            newest = [*numbered(self.path / "state", "state").values()][-1]
            return parse(Counters, STATE.read(newest)[0]["counters"])
        except (IndexError, DamagedFileError):
            return None

    def has_spent(self, config: TrainConfig) -> bool:
        counters = self._counters()
        return counters is not None and Budget(config, counters, time.monotonic(), 0).spent()

    def finished(self) -> bool:
        """A callback may have ended it early, and a signal may have cut its final match short."""
        if not (counters := self._counters()):
            return False
        if not self.config.evaluation.final_games:
            return self.has_spent(self.config) and (counters.step > 0 or self.config.max_steps == 0)
        return counters.step in dict(read_curves(self.path).get("final/score", []))


def runs_in(folder: Path) -> list[Path]:
    """A sweep that was given no run_dir keeps each run one folder further down."""
    paths = [path for path in folder.glob("*") if path.name.isdecimal()] + [*folder.glob("*/run")]
    return sorted(filter(is_run, paths), key=lambda path: (len(str(path)), path))


def require_outside_runs(folder: Path) -> None:
    for path in (folder, *folder.resolve().parents):
        if is_run(path) and (path == folder or (path / "state").is_dir()):
            raise InputError(
                f"{path} is a run, and a sweep cannot keep its jobs in one: choose another "
                f"run_dir. With init_from={path}, each job starts from its weights"
            )


def placed(config: TrainConfig, path: Path) -> TrainConfig:
    """The settings that start a job there, or that go on from its save."""
    if not is_run(path):
        require_unused(path)
        return config.model_copy(update={"run_dir": str(path)})
    old, new = (settings_but(each, BUDGET_KEYS) for each in (Run(path).config, config))
    if changes := differences(old, new):
        raise InputError(
            f"{path} is never overwritten, and this job would change its {changes}: "
            "choose another run_dir"
        )
    return config.model_copy(update={"run_dir": None, "resume": str(path)})


def _require_comparable(job: Job, run: Run) -> None:
    """The overrides, which label them, must account for all that differs between the two."""
    named = {*job.overrides, *run.overrides}
    varied = [key for key in named if job.overrides.get(key) != run.overrides.get(key)]
    plain = {key for key, value in job.config.model_dump().items() if not isinstance(value, dict)}
    groups = [key for key in varied if "." not in key and key not in plain]
    if run.release == VERSION and (groups or any(k.startswith(_SET_OTHERS) for k in varied)):
        return  # there is no telling what they account for
    explained = [key.lstrip("~") for key in (*varied, *job.interpolated, *BUDGET_KEYS)]
    if changes := differences(*(settings_but(each.config, explained) for each in (run, job))):
        raise InputError(
            f"{run.path} was trained with other defaults or config files, so new jobs could not be "
            f"compared with it. They would change {changes}: name the old values, or choose "
            "another run_dir"
        )


def _own_runs(jobs: Sequence[Job], runs: Sequence[Run]) -> dict[int, Run]:
    found: dict[int, Run] = {}
    free = {run: settings_but(run.config) for run in runs}
    for index, job in enumerate(jobs):
        settings = settings_but(job.config)
        if run := next((run for run in free if free[run] == settings), None):
            found[index] = run
            del free[run]
    # A larger budget extends a run, unless budgets are among the things compared.
    wanted, present = ([settings_but(x.config, BUDGET_KEYS) for x in xs] for xs in (jobs, runs))
    for index, settings in enumerate(wanted):
        if index not in found and wanted.count(settings) == present.count(settings) == 1:
            run = runs[present.index(settings)]
            if not run.has_spent(jobs[index].config):
                found[index] = run
    return found


def _unused(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and all(p.name == ".lock" for p in path.iterdir()))


def place_jobs(jobs: Sequence[Job]) -> dict[int, Path]:
    """By index, the run of each job that has work left. New ones take the lowest free numbers."""
    paths: dict[int, Path] = {}
    for folder in dict.fromkeys(job.folder for job in jobs):
        require_outside_runs(folder)
        inside = {index: job for index, job in enumerate(jobs) if job.folder == folder}
        runs = [Run(path) for path in runs_in(folder)]
        own = _own_runs(list(inside.values()), runs)
        others = [run for run in runs if run not in own.values()]
        free = (number for number in itertools.count() if _unused(folder / str(number)))
        for position, (index, job) in enumerate(inside.items()):
            if run := own.get(position):
                if settings_but(run.config) != settings_but(job.config) or not run.finished():
                    paths[index] = run.path
                continue
            for other in others:
                _require_comparable(job, other)
            paths[index] = job.path(next(free))
    return dict(sorted(paths.items()))
