"""Sweeps that are repeated, extended or stopped, and jobs that fail."""

import json
import shutil
import signal
import sys
from pathlib import Path

import pytest
import reference as ref
import yaml
from conftest import TINY

import hexzero
from hexzero.base.errors import RunError
from hexzero.cli.main import main
from hexzero.runs.directory import run_manifest
from hexzero.training.curves import read_curves

pytestmark = pytest.mark.filterwarnings("ignore:The ``declarative_base")  # Optuna's own

OPTUNA = [
    "hydra/sweeper=optuna",
    "hydra.sweeper.sampler.seed=0",
    "learner.learning_rate=tag(log,interval(0.0001,0.01))",
    "evaluation.final_games=2",
    "evaluation.final_simulations=0",
    "max_steps=2",
]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("hexzero.evaluation.objective.NETWORKS", ())  # the bots are enough here


@pytest.fixture
def sweep(capsys):
    """Gives the exit status or message, and all that was printed."""

    def run(*overrides, folder="s"):
        handler, status = signal.getsignal(signal.SIGTERM), 0
        place = [f"run_dir={folder}"] if folder else []
        try:
            main(["train", "-m", *TINY, "deterministic=true", "max_steps=0", *place, *overrides])
        except SystemExit as stop:
            status = stop.code
        finally:
            signal.signal(signal.SIGTERM, handler)
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def mishaps(monkeypatch):
    """What happens once, after the first step of the run in a folder of this name."""
    from hexzero.training.trainer import Trainer

    planned, notify = {}, Trainer._notify

    def happen(trainer, hook, *arguments):
        if hook == "on_step" and (mishap := planned.pop(trainer.status.run_dir.name, None)):
            if isinstance(mishap, Exception):
                raise mishap
            signal.raise_signal(mishap)
        notify(trainer, hook, *arguments)

    monkeypatch.setattr(Trainer, "_notify", happen)
    return planned


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path: path.read_bytes() for path in files}


def runs(folder="s"):
    return [run_manifest(path.parent) for path in sorted(Path(folder).rglob("run.json"))]


def starts(folder="s"):
    return [[start["step"] for start in run.starts] for run in runs(folder)]


def test_only_the_new_jobs_run(sweep):
    assert sweep("search.noise=1", "seed=0")[0] == 0
    before = contents("s/0")
    status, out = sweep("seed=1,0", "search.noise=0.5,1.0")
    assert status == 0 and "3 new, 0 to go on, 1 finished" in out and contents("s/0") == before
    assert sweep("search.noise=0.25")[0] == 0
    settings = [(run.config["seed"], run.config["search"]["noise"]) for run in runs()]
    assert settings == [(0, 1), (1, 0.5), (1, 1), (0, 0.5), (0, 0.25)]


def test_a_larger_budget_extends_a_run_unless_budgets_are_compared(sweep, cli):
    for steps in "1", "2", "1", "3", "3,2,1":
        assert sweep(f"max_steps={steps}")[0] == 0
    assert [run.config["max_steps"] for run in runs()] == [2, 1, 3]
    assert starts() == [[0, 1], [0], [0]]
    assert cli("train", "-m", "resume=s/0,s/1", "max_steps=3")[0] == 0
    assert starts() == [[0, 1, 2], [0, 1], [0]] and [*Path().iterdir()] == [Path("s")]
    assert "share the run" in cli("train", "-m", "resume=s/0", "max_steps=4,5")[0]
    for positions in 40, 80, 80:
        assert sweep("max_steps=null", f"max_positions={positions}", folder="p")[0] == 0
    assert [len(steps) for steps in starts("p")] == [2]


def test_a_stopped_sweep_goes_on_with_the_same_job_numbers(sweep, mishaps):
    mishaps["run"] = signal.SIGINT
    swept = "seed=${hydra:job.num}", "max_steps=0,2,3"
    status, out = sweep(*swept, folder=None)
    [folder] = Path("runs").iterdir()
    assert status == 130 and f"the same command and run_dir={folder}" in out
    assert "1 new, 1 to go on, 1 finished" in sweep(*swept, folder=folder)[1]
    assert starts(folder) == [[0], [0, 1], [0]]
    assert [run.config["seed"] for run in runs(folder)] == [0, 1, 2]


def test_a_job_is_not_finished_until_its_final_match_is(sweep, monkeypatch):
    with monkeypatch.context() as patch:
        stop = lambda *_: signal.raise_signal(signal.SIGTERM)  # noqa: E731
        patch.setattr("hexzero.evaluation.objective.climb", stop)
        assert sweep("evaluation.final_games=2")[0] == 143
    assert "1 to go on" in sweep("evaluation.final_games=2")[1] and "final/score" in read_curves(
        "s/0"
    )
    assert "1 finished" in sweep("evaluation.final_games=2")[1]


def test_a_sweep_of_students_is_extended_too(sweep, run_dir):
    for seeds in "0", "0,1":
        assert sweep(f"teacher={run_dir}", f"seed={seeds}")[0] == 0
    assert starts() == [[0], [0]]


def test_jobs_do_not_join_runs_of_other_defaults(sweep):
    file = Path("mine/experiment/own.yaml")
    file.parent.mkdir(parents=True)
    file.write_text("search: {noise: 0.5}")
    own = "experiment=own", "--config-dir", "mine"
    assert sweep(*own)[0] == 0
    file.write_text("search: {noise: 0.25}")
    for more in "seed=0,1", "learner.reuse=3":
        assert "search.noise (0.5 to 0.25)" in sweep(more, *own)[0]
    assert sweep("seed=0,1", "search.noise=0.5", *own)[0] == 0 and starts() == [[0], [0]]


def test_a_sweep_of_an_earlier_release_is_refused_and_left_whole(cli, sweep):
    shutil.copytree(ref.DATA / "run-v2", "s/0")
    Path("s/multirun.yaml").write_text("seed: 0")
    before = contents("s")
    typed = json.loads(Path("s/0/run.json").read_text())["starts"][0]["overrides"][:-1]
    assert "other defaults" in cli("train", "-m", *typed, "seed=0,1", "run_dir=s")[0]
    assert "not a trial of this search" in sweep(*OPTUNA)[0]
    assert contents("s") == before


@pytest.mark.parametrize(("sweeper", "folder"), [(["seed=0,1"], "run"), (OPTUNA, "run/more")])
def test_a_run_cannot_hold_a_sweep(sweep, run_dir, sweeper, folder):
    before = contents(shutil.copytree(run_dir, "run"))
    assert "run is a run" in sweep(*sweeper, "max_steps=0", folder=folder)[0]
    assert contents("run") == before


def test_two_sweeps_cannot_share_a_folder_at_once(sweep):
    from filelock import FileLock

    with FileLock("s/.lock"):
        assert "in use by another sweep" in sweep()[0]


def test_each_failure_is_shown_with_a_summary_and_tried_again(sweep, mishaps):
    mishaps |= {"0": RunError("it diverged"), "2": KeyError("slip")}
    status, out = sweep("seed=0,1,2", "max_steps=1", "hydra.sweeper.max_batch_size=2")
    summary = "2 of 3 jobs failed:\n  s/0 (seed=0): it diverged\n  s/2 (seed=2): KeyError: 'slip'\n"
    assert status and out.endswith(summary) and out.count("Traceback") == 1
    assert "this job failed: it diverged" in out
    assert sweep("seed=0,1,2", "max_steps=1")[0] == 0 and starts() == [[0, 0], [0], [0, 0]]


def test_a_trial_that_diverges_fails_and_optuna_maximises_over_the_rest(sweep):
    import optuna

    rates = "learner.learning_rate=0.006,1000,0.000001", "learner.warmup_steps=0", "max_steps=20"
    search = *OPTUNA, *rates, "hydra.sweeper.n_trials=4", "hydra.sweeper.n_jobs=1"
    assert "needs a score" in sweep(*search, "evaluation.final_games=0")[0]
    status, out = sweep(*search, "evaluation.final_games=20")
    study = optuna.load_study("hexzero", "sqlite:///s/optuna.db")
    trials = study.trials
    diverged = [run.config["learner"]["learning_rate"] == 1000 for run in runs()]
    assert status == 0 and [trial.state.name == "FAIL" for trial in trials] == diverged
    assert f"{sum(diverged)} of 4 jobs failed" in out and any(diverged[:-1])
    scores = [read_curves(f"s/{t.number}")["final/objective"][0][1] for t in trials if t.values]
    best = yaml.safe_load(Path("s/optimization_results.yaml").read_text())["best_value"]
    assert best == pytest.approx(max(scores)) and study.direction.name == "MAXIMIZE"


def test_a_search_in_which_every_trial_fails_says_so(sweep, mishaps):
    mishaps["0"] = RunError("it diverged")
    assert "no trial has given a score" in sweep(*OPTUNA, "hydra.sweeper.n_trials=1")[0]


def test_a_stopped_search_goes_on(sweep, mishaps):
    folder, search = "a?b %41 {é}", [*OPTUNA, "hydra.sweeper.n_jobs=1"]
    mishaps["1"] = signal.SIGTERM
    assert sweep(*search, "hydra.sweeper.n_trials=3", folder=folder)[0] == 143
    status, out = sweep(*search, "hydra.sweeper.n_trials=3", folder=folder)
    assert status == 0 and "2 to run, 1 finished" in out and starts(folder) == [[0], [0, 1], [0]]
    assert len({run.config["learner"]["learning_rate"] for run in runs(folder)}) == 3
    assert "0 to run" in sweep(*search, "hydra.sweeper.n_trials=3", folder=folder)[1]
    assert "max_steps (2 to 3)" in sweep(*search, "max_steps=3", folder=folder)[0]


def test_sweeps_that_are_given_the_same_storage_add_to_one_search(sweep):
    search = *OPTUNA, "hydra.sweeper.storage=sqlite:///own.db", "hydra.sweeper.n_trials=1"
    assert sweep(*search, folder=None)[0] == sweep(*search, folder="t")[0] == 0
    assert hexzero.load_checkpoint("t/1").training["step"] == 2


def test_storage_that_cannot_be_opened_is_named(sweep):
    for url in "nonsense", "sqlite:///no/such.db":
        assert "search's storage" in sweep(*OPTUNA, f"hydra.sweeper.storage={url}")[0]
    assert not [*Path().iterdir()]
