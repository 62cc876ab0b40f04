"""Keeps an Optuna search in a database, so that the same command goes on with it."""

import sqlite3
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from hydra.core.utils import JobReturn
from hydra.utils import instantiate
from omegaconf import DictConfig
from optuna.storages import BaseStorage, RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from hexzero.base.errors import InputError, RunError
from hexzero.config.base import differences
from hexzero.studies.launching.jobs import Jobs, Place
from hexzero.studies.launching.placing import Job, runs_in, settings_but


def _database(url: str, **engine: Any) -> BaseStorage:
    try:
        # The sweeper needs Optuna 2, which marks a new database with its version and does not
        # commit. SQLAlchemy 2 no longer does that for it.
        RDBStorage(url, {**engine, "isolation_level": "AUTOCOMMIT"})
        return RDBStorage(url, engine)
    except (SQLAlchemyError, ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"cannot use the search's storage: {cause}") from None


class Trials:
    """Trial N runs in folder N. Sweeps in other folders may add trials to the same study."""

    def __init__(
        self,
        sweeper: Any,
        settings: DictConfig,
        jobs: Jobs,
        example: Job,
        swept: Sequence[str],
        file: Path,
    ) -> None:
        self._sweeper, self._settings, self._jobs, self._example = sweeper, settings, jobs, example
        self._swept, self._file = sorted(swept), file
        self._extend = sweeper.custom_search_space_extender
        self._asked: list[int] = []

    def run(self, arguments: list[str]) -> None:
        sweeper, study = self._sweeper, self._open()
        earlier = study.trials
        ours = [trial for trial in earlier if self._is_ours(trial)]
        if ours and isinstance(sweeper.sampler, partial):
            raise InputError("Optuna's grid cannot go on: sweep without hydra/sweeper=optuna")
        for trial in ours:
            if trial.state == TrialState.RUNNING:  # it is asked for again, with the same values
                sweeper.storage.set_trial_state(trial._trial_id, TrialState.WAITING)
        finished = sum(trial.state.is_finished() for trial in ours)
        sweeper.n_trials = max(0, sweeper.n_trials - finished)
        print(f"Trials: {sweeper.n_trials} to run, {finished} finished", flush=True)
        if earlier and (seed := self._settings.sampler.get("seed")) is not None:
            # Or it would draw the first trials' values again.
            sweeper.sampler = instantiate(self._settings.sampler, seed=seed + len(earlier))
        sweeper.custom_search_space_extender, sweeper.launcher = self._note, self
        try:
            sweeper.sweep(arguments)
        except ValueError:
            states = {trial.state for trial in self._study().trials}
            if states <= {TrialState.FAIL}:
                raise RunError("no trial has given a score") from None
            raise
        best = self._study().best_trial
        values = " ".join(f"{key}={value}" for key, value in best.params.items())
        print(f"Best: trial {best.number}, with {best.value:.4g} for {values}")

    def _note(self, config: DictConfig, trial: optuna.Trial) -> None:
        """The sweeper shows each trial to this hook, and then launches them."""
        self._asked.append(trial.number)
        self._example.path(trial.number).mkdir(parents=True, exist_ok=True)
        if self._extend:
            self._extend(config, trial)

    def launch(self, batch: Sequence[Sequence[str]], initial_job_idx: int) -> Sequence[JobReturn]:
        numbers, self._asked = self._asked, []
        return self._jobs.launch(batch, [Place(n, self._example.path(n)) for n in numbers])

    def _is_ours(self, trial: FrozenTrial) -> bool:
        return self._example.path(trial.number).exists()

    def _study(self) -> optuna.Study:
        sweeper = self._sweeper
        return optuna.create_study(
            sweeper.storage,
            study_name=sweeper.study_name,
            directions=sweeper._get_directions(),
            load_if_exists=True,
        )

    def _open(self) -> optuna.Study:
        sweeper, example = self._sweeper, self._example
        if example.path(0) == example.path(1) or example.folder != self._file.parent:
            raise InputError("a search numbers its trials in one run_dir: do not set hydra.sweep")
        if len(sweeper._get_directions()) > 1:
            raise InputError("a job returns one number, so hydra.sweeper.direction takes one")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        if sweeper.storage is None:
            if not self._file.exists():
                self._require_known([])
            # Not every folder's name can stand in a URL.
            connect = partial(sqlite3.connect, self._file.resolve())
            sweeper.storage = _database(f"sqlite:///{self._file.name}", creator=connect)
        elif isinstance(sweeper.storage, str):
            sweeper.storage = _database(sweeper.storage)
        sweeper.study_name = sweeper.study_name or "hexzero"
        study = self._study()
        self._require_known(study.trials)
        fixed = settings_but(example.config, [*self._swept, *example.interpolated])
        fixed |= {"searched keys": self._swept, "direction": sweeper._get_directions()[0]}
        if study.trials and (changes := differences(study.user_attrs.get("fixed", fixed), fixed)):
            raise InputError(
                f"the search's earlier trials could not be compared with these, which change its "
                f"{changes}: choose another run_dir, and another hydra.sweeper.study_name if you "
                "gave it storage"
            )
        study.set_user_attr("fixed", fixed)
        return study

    def _require_known(self, trials: Sequence[FrozenTrial]) -> None:
        known = {self._example.path(trial.number) for trial in trials}
        for path in runs_in(self._example.folder):
            if path not in known:
                raise InputError(f"{path} is not a trial of this search: choose another run_dir")
