"""Sweeps: every job is checked before the first starts, and a job that starts again resumes."""

import copy
import itertools
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Override
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, open_dict, read_write

from hexzero.cli.composing import hydra_errors, settings_of, typed
from hexzero.cli.options import reported_errors
from hexzero.cli.overrides import as_named
from hexzero.config import TrainConfig, parse
from hexzero.errors import InputError


def _sweep_dir(run_dir: object, otherwise: str) -> str:
    return str(Path(str(run_dir)).expanduser()) if run_dir else otherwise


# For configs/train.yaml. Hydra makes these folders itself, so they must be ones that the runs use.
OmegaConf.register_new_resolver("sweep_dir", _sweep_dir, replace=True)
OmegaConf.register_new_resolver("job_dir", lambda given, num: "" if given else num, replace=True)


def place_job(config: TrainConfig, number: int, unnamed: Path) -> TrainConfig:
    """Gives a job its folder. If the same job has run there before, it goes on from its save."""
    from hexzero.training.run_directory import is_run, require_unused, saved_config
    from hexzero.training.starting import differences

    if config.resume:
        return config
    path = Path(config.run_dir, str(number)).expanduser() if config.run_dir else unnamed / "run"
    if not is_run(path):
        require_unused(path)
        return config.model_copy(update={"run_dir": str(path)})
    old, new = (
        settings.model_dump(exclude={"run_dir", "resume", "max_minutes", "max_steps"})
        for settings in (parse(TrainConfig, saved_config(path)), config)
    )
    if changes := differences(old, new):
        raise InputError(
            f"{path} is never overwritten, and this job would change its {changes}: "
            "choose another run_dir"
        )
    return config.model_copy(update={"run_dir": None, "resume": str(path)})


def _choices(override: Override) -> list[str]:
    """An interval stands for its two ends."""
    key, value = override.get_key_element(), override.value()
    if isinstance(value, IntervalSweep):
        ends = (end for end in (value.start, value.end) if end is not None)
        return [f"{key}={int(end) if float(end).is_integer() else end}" for end in ends]
    if override.is_sweep_override():
        return [f"{key}={choice}" for choice in override.sweep_string_iterator()]
    return [str(override.input_line)]


def _jobs(settings: DictConfig, grid: bool) -> list[list[str]]:
    """A grid's jobs, in Hydra's order. For any other sweeper, each value once."""
    texts = [f"{key}={value}" for key, value in (settings.sweeper.get("params") or {}).items()]
    parser = OverridesParser.create(GlobalHydra.instance().config_loader())
    overrides = parser.parse_overrides([*texts, *typed(settings.overrides.task)])
    axes = list({override.get_key_element(): _choices(override) for override in overrides}.values())
    if grid:
        return [list(job) for job in itertools.product(*axes)]
    first = [axis[0] for axis in axes]
    others = ((i, choice) for i, axis in enumerate(axes) for choice in axis[1:])
    return [first, *([*first[:i], choice, *first[i + 1 :]] for i, choice in others)]


def _settings(sweep: DictConfig, number: int, overrides: list[str]) -> TrainConfig:
    """Composes a job as a launcher will, so that ${hydra:job.num} and the like have values."""
    job = GlobalHydra.instance().config_loader().load_sweep_config(sweep, overrides)
    with open_dict(job):
        job.hydra.job.num, job.hydra.job.id = number, str(number)
    holder, task = HydraConfig.instance(), copy.deepcopy(job)
    with open_dict(task):
        del task["hydra"]
    before = holder.cfg
    holder.set_config(job)
    try:
        return settings_of(
            task, overrides + typed(job.hydra.overrides.hydra), job.hydra.job.config_name
        )
    finally:
        holder.cfg = before


def _check(sweep: DictConfig) -> None:
    settings = sweep.hydra
    grid = settings.sweeper._target_.endswith(".BasicSweeper")
    here = settings.launcher._target_.endswith((".BasicLauncher", ".LocalLauncher"))
    for number, overrides in enumerate(_jobs(settings, grid)):
        try:
            with hydra_errors():
                config = _settings(sweep, number, overrides)
            if grid:
                config = place_job(config, number, Path(settings.sweep.dir, str(number)))
            elif not config.evaluation.final_games:
                raise InputError("this sweeper needs a score: evaluation.final_games cannot be 0")

            from hexzero.training.starting import check_startable

            check_startable(config, here)
        except (ValueError, OSError) as error:
            job = " ".join(map(as_named, overrides))
            raise InputError(f"{error} (in the job {job}; none was started)") from None


class SweepCheck(Callback):
    _new: Sequence[Path] = ()  # the sweep's folder and its parents, as far as it makes them

    @reported_errors()  # it exits, where Hydra would turn an error into a warning and go on
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        settings = config.hydra
        with hydra_errors():
            _check(config)
        folder = Path(settings.sweep.dir)
        self._new = [path for path in (folder, *folder.parents) if not path.exists()]
        named = any("hydra.sweeper.direction=" in text for text in typed(settings.overrides.hydra))
        if "direction" in settings.sweeper and not named:
            with read_write(settings.sweeper):
                settings.sweeper.direction = "maximize"  # Optuna's default would seek the weakest

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        """Jobs that resumed runs elsewhere have left a folder with nothing but Hydra's note."""
        folder = Path(config.hydra.sweep.dir)
        files = [path for path in folder.rglob("*") if not path.is_dir()]
        if self._new and files == [folder / "multirun.yaml"]:
            shutil.rmtree(folder)
            with suppress(OSError):  # something else has moved in
                for parent in self._new[1:]:
                    parent.rmdir()
