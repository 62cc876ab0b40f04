"""hexzero train --multirun. Hydra's sweepers choose the jobs, and its launchers run them."""

import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from filelock import FileLock, Timeout
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from omegaconf import DictConfig, OmegaConf

from hexzero.base.errors import InputError, RunError
from hexzero.recipes.overrides import key_of
from hexzero.runs.directory import is_run
from hexzero.studies.launching.jobs import Jobs, Place, run_job
from hexzero.studies.launching.placing import Job, place_jobs, require_outside_runs

STUDY_FILE = "optuna.db"


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """A new folder goes again if no job has used it: they were refused, or resumed other runs."""
    require_outside_runs(folder)
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another sweep") from None
    try:
        yield
    finally:
        lock.release()
        files = {path.name for path in folder.rglob("*") if not path.is_dir()}
        if new and files <= {".lock", "multirun.yaml"}:
            shutil.rmtree(folder)
            with suppress(OSError):  # something else has moved in
                for parent in new[1:]:
                    parent.rmdir()


def _choices(override: Override) -> list[str]:
    """An interval stands for its two ends."""
    key, value = override.get_key_element(), override.value()
    if isinstance(value, IntervalSweep):
        ends = (end for end in (value.start, value.end) if end is not None)
        return [f"{key}={int(end) if float(end).is_integer() else end}" for end in ends]
    if override.is_sweep_override():
        return [f"{key}={choice}" for choice in override.sweep_string_iterator()]
    return [str(override.input_line)]


def _each_value_once(overrides: Sequence[Override]) -> list[list[str]]:
    axes = list({override.get_key_element(): _choices(override) for override in overrides}.values())
    first = [axis[0] for axis in axes]
    others = ((i, choice) for i, axis in enumerate(axes) for choice in axis[1:])
    return [first, *([*first[:i], choice, *first[i + 1 :]] for i, choice in others)]


class Sweep:
    """Stands in for the sweeper that the user chose, and drives it."""

    def __init__(self, config: DictConfig, instantiate: Callable[..., Any]) -> None:
        self._config, self._folder = config, Path(config.hydra.sweep.dir)
        places: dict[int, Place] = {}
        sweeper = instantiate(task_function=partial(run_job, places))
        self._kind = type(sweeper).__name__
        self._sweeper = getattr(sweeper, "sweeper", sweeper)  # most plugins keep the real one there
        self._jobs = Jobs(config, self._sweeper.launcher, places)

    def sweep(self, arguments: list[str]) -> None:
        params = self._config.hydra.sweeper.get("params") or {}
        texts = [f"{key}={value}" for key, value in params.items()]
        parser = OverridesParser.create(GlobalHydra.instance().config_loader())
        overrides = parser.parse_overrides([*texts, *arguments])
        swept = [key_of(str(each.input_line)) for each in overrides if each.is_sweep_override()]
        grid = self._kind == "BasicSweeper"
        try:
            with _held(self._folder):
                self._grid(overrides) if grid else self._search(overrides, arguments, swept)
        except (SystemExit, KeyboardInterrupt):
            again = "" if self._config.run_dir else f" and run_dir={shlex.quote(str(self._folder))}"
            with suppress(OSError):  # the terminal has closed
                print(f"The whole sweep goes on with the same command{again}.", file=sys.stderr)
            raise
        finally:
            if failures := self._jobs.failures(swept):
                with suppress(OSError):
                    print(f"hexzero: {failures}", file=sys.stderr)
        if failures and grid:
            raise RunError("not every job has finished. The same command tries those again")

    def _grid(self, overrides: list[Override]) -> None:
        if (self._folder / STUDY_FILE).exists():
            raise InputError(f"{self._folder} holds an Optuna search: choose another run_dir")
        [grid] = self._sweeper.split_arguments(overrides, None)
        jobs = [self._jobs.compose(number, texts) for number, texts in enumerate(grid)]
        paths = _paths(jobs)
        for number, path in paths.items():
            self._jobs.check(jobs[number], grid[number], path)
        old = sum(map(is_run, paths.values()))
        print(
            f"Jobs: {len(paths) - old} new, {old} to go on, {len(jobs) - len(paths)} finished",
            flush=True,
        )
        OmegaConf.save(self._config, self._folder / "multirun.yaml")
        numbers, size = list(paths), self._sweeper.max_batch_size or len(jobs)
        for batch in (numbers[i : i + size] for i in range(0, len(numbers), size)):
            self._jobs.launch([grid[n] for n in batch], [Place(n, paths[n]) for n in batch])

    def _search(self, overrides: list[Override], arguments: list[str], swept: list[str]) -> None:
        samples = _each_value_once(overrides)
        jobs = [self._jobs.compose(number, texts) for number, texts in enumerate(samples)]
        for job, texts in zip(jobs, samples, strict=True):
            if job.config.resume:
                raise InputError("a search's trials cannot share a run: use init_from, not resume")
            if not job.config.evaluation.final_games:
                raise InputError("this sweeper needs a score: evaluation.final_games cannot be 0")
            self._jobs.check(job, texts)
        if self._kind == "OptunaSweeper":
            from hexzero.studies.launching.trials import Trials

            settings, file = self._config.hydra.sweeper, self._folder / STUDY_FILE
            Trials(self._sweeper, settings, self._jobs, jobs[0], swept, file).run(arguments)
        else:
            self._sweeper.launcher = SimpleNamespace(
                launch=lambda batch, initial_job_idx: self._jobs.launch(batch)
            )
            self._sweeper.sweep(arguments)


def _paths(jobs: Sequence[Job]) -> dict[int, Path]:
    """By number, the run of each job that has work left."""
    new = [number for number, job in enumerate(jobs) if not job.config.resume]
    paths = {new[i]: path for i, path in place_jobs([jobs[number] for number in new]).items()}
    resumed = enumerate(job.config.resume for job in jobs)
    paths |= {number: Path(path).expanduser() for number, path in resumed if path}
    for path, count in Counter(path.resolve() for path in paths.values()).items():
        if count > 1:
            raise InputError(f"{count} jobs would share the run {path}; init_from starts new runs")
    return dict(sorted(paths.items()))
