"""A sweep's jobs: composing, checking and launching them, and telling which have failed."""

import copy
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig, open_dict, read_write

from hexzero.base.errors import Fault, InputError, RunError
from hexzero.config.base import flatten
from hexzero.recipes.composing import hydra_errors, job_settings, plain
from hexzero.recipes.overrides import as_named, key_of
from hexzero.studies.launching.placing import Job, placed
from hexzero.training.starting import check_startable
from hexzero.training.train import train_as_command


@dataclass(frozen=True)
class Place:
    """What a launcher cannot know of a job, as it numbers only those that it is given."""

    number: int  # for ${hydra:job.num}
    path: Path


def _job(composed: DictConfig) -> Job:
    """The one that Hydra's config is set up for."""
    hydra, (config, overrides) = HydraConfig.get(), job_settings(composed)
    folder = Path(config.run_dir or hydra.sweep.dir).expanduser()
    subdir = str(hydra.sweep.subdir)

    def path(number: int) -> Path:
        if config.run_dir:
            return folder / str(number)
        # Hydra may write beside the run.
        return folder / (str(number) if subdir == str(hydra.job.num) else subdir) / "run"

    unresolved = flatten(plain(composed, resolve=False))
    interpolated = [key for key, value in unresolved.items() if "${" in str(value)]
    return Job(config, overrides, interpolated, folder, path)


def _described(error: BaseException) -> str:
    return str(error) if _is_foreseen(error) else f"{type(error).__name__}: {error}"


def _is_foreseen(error: BaseException) -> bool:
    return isinstance(error, ValueError | OSError | RunError | Fault)


def run_job(places: dict[int, Place], composed: DictConfig) -> float | None:
    """What launchers call, maybe on another machine. It returns what a sweeper optimises."""
    hydra = HydraConfig.get()
    if place := places.get(hydra.job.num):
        with read_write(hydra):  # type: ignore[arg-type]
            if str(hydra.job.id) == str(hydra.job.num):  # unless a scheduler has given one
                hydra.job.id = str(place.number)
            hydra.job.num = place.number
    try:
        job = _job(composed)
        path = place.path if place else job.path(hydra.job.num)
        config = job.config if job.config.resume else placed(job.config, path)
        return train_as_command(config, job.texts).objective
    except Exception as error:
        if not _is_foreseen(error):
            traceback.print_exc()
        print(f"hexzero: this job failed: {_described(error)}", file=sys.stderr, flush=True)
        raise


@contextmanager
def _before_any_starts(overrides: Sequence[str]) -> Iterator[None]:
    try:
        with hydra_errors():
            yield
    except (ValueError, OSError) as error:
        job = " ".join(map(as_named, overrides))
        raise InputError(f"{error} (in the job {job}; none was started)") from None


class Jobs:
    def __init__(self, sweep: DictConfig, launcher: Launcher, places: dict[int, Place]) -> None:
        """`places` is the one that the launcher's `run_job` has."""
        self._sweep, self._launcher, self._places = sweep, launcher, places
        self._launched = 0
        self._failures: list[tuple[str, list[str], BaseException]] = []

    def compose(self, number: int, overrides: Sequence[str]) -> Job:
        """As a launcher will, so that ${hydra:job.num} and the like have values."""
        loader, holder = GlobalHydra.instance().config_loader(), HydraConfig.instance()
        with _before_any_starts(overrides):
            whole = loader.load_sweep_config(self._sweep, list(overrides))
            with open_dict(whole):
                whole.hydra.job.num, whole.hydra.job.id = number, str(number)
            task, before = copy.deepcopy(whole), holder.cfg
            with open_dict(task):
                del task["hydra"]
            holder.set_config(whole)
            try:
                return _job(task)
            finally:
                holder.cfg = before

    def check(self, job: Job, overrides: Sequence[str], path: Path | None = None) -> None:
        launcher = self._sweep.hydra.launcher._target_
        with _before_any_starts(overrides):
            config = placed(job.config, path) if path and not job.config.resume else job.config
            check_startable(config, here=launcher.endswith((".BasicLauncher", ".LocalLauncher")))

    def launch(
        self, batch: Sequence[Sequence[str]], places: Sequence[Place] = ()
    ) -> Sequence[JobReturn]:
        first, self._launched = self._launched, self._launched + len(batch)
        self._places.update(enumerate(places, first))
        try:
            results = self._launcher.launch(batch, initial_job_idx=first)
        except RuntimeError as error:  # as submitit's are, when a job is killed
            raise RunError(f"the launcher has lost a job: {error}") from error
        for number, result in enumerate(results, first):
            if result.status == JobStatus.FAILED:
                name = self._places[number].path if places else f"job {number}"
                texts = [as_named(text) for text in result.overrides or ()]
                self._failures.append((str(name), texts, result._return_value))
        return results

    def failures(self, swept: Sequence[str]) -> str:
        """A line for each, which names it by its values of these keys."""
        if not self._failures:
            return ""
        lines = [f"{len(self._failures)} of {self._launched} jobs failed:"]
        for name, texts, error in self._failures:
            label = " ".join(text for text in texts if key_of(text) in swept)
            lines.append(f"  {name}{f' ({label})' * bool(label)}: {_described(error)}")
        return "\n".join(lines)
