"""A resumed run goes on as its owner meant: with what they changed, and from its own history."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import reference as ref

import hexzero
from hexzero.learning.learner import under
from hexzero.nn.checkpoint import CHECKPOINT
from hexzero.runs.dataset import run_games
from hexzero.runs.directory import STATE, numbered, run_manifest
from hexzero.training.curves import read_curves
from hexzero.training.saving import Saver

MINE = """
import hexzero
from hexzero.extend import Loss, NodeHead as Head, Schedule

class Flat(Schedule):
    def __init__(self, share=1.0):
        self.share = share

    def __call__(self, step):
        return self.share

class Fixed(Loss):
    def __init__(self, spec, amount):
        self.amount = amount

    def __call__(self, outputs, batch, targets):
        return 0 * outputs["value"].sum() + self.amount

class Logs(hexzero.Callback):
    def __init__(self, number):
        self.number = number

    def on_step(self, trainer, metrics):
        trainer.log({"mine/number": self.number})
"""


@pytest.fixture
def run(run_dir, tmp_path):
    return shutil.copytree(run_dir, tmp_path / "run")


@pytest.fixture
def package(tmp_path, monkeypatch):
    """`lab`, whose __init__ imports none of its modules. Calling it forgets what was imported."""
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "__init__.py").touch()
    (tmp_path / "lab" / "parts.py").write_text(MINE)
    monkeypatch.syspath_prepend(tmp_path)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
            del sys.modules[name]

    yield forget
    forget()


def resume(cli, run, steps, *more, before=()):
    quiet = "evaluation.share=0", "evaluation.final_games=0", "probe=false"
    return cli(*before, "train", f"resume={run}", f"max_steps={steps}", *quiet, *more)[0]


def saves(run):
    return list(numbered(run / "state", "state").values())


def truncate(path):
    path.write_bytes(path.read_bytes()[:-20])


def contents(run, *folders):
    return {p.relative_to(run): p.read_bytes() for name in folders for p in (run / name).iterdir()}


@pytest.mark.parametrize("damaged", [True, False], ids=["damaged", "never written"])
def test_a_run_that_goes_back_stands_for_its_present_history(run, damaged, monkeypatch):
    savers, due = [], Saver.due
    monkeypatch.setattr(Saver, "due", lambda saver: savers.append(saver) or due(saver))

    class LaterBest(hexzero.Callback):
        def on_step(self, trainer, metrics):
            if trainer.status.counters.step == 45:
                savers[0].save_best()

    best = run / "checkpoints" / "best.safetensors"
    earlier = CHECKPOINT.read(best)
    start = f"resume={run}", "evaluation.share=0", "evaluation.final_games=0"
    hexzero.train([*start, "max_steps=60"], callbacks=[LaterBest()], progress=False)
    truncate(saves(run)[-1]) if damaged else saves(run)[-1].unlink()
    before = contents(run, "checkpoints", "replay", "tensorboard")
    del before[Path("checkpoints/step-00000030.safetensors")]  # each start writes its step's anew
    now = hexzero.train([*start, "max_steps=31"], progress=False)

    assert hexzero.load_checkpoint(run).training["step"] == 31
    np.testing.assert_equal(CHECKPOINT.read(best), earlier)
    assert max(step for points in now.curves.values() for step, _ in points) == 31
    assert sum(len(games["lengths"]) for games in run_games(run)) == now.counters.games
    kept = {path.read_bytes() for path in run.rglob("*") if path.is_file()}
    lost = [path for path, data in before.items() if data not in kept]
    assert {path.parent.name for path in lost} == (set() if damaged else {"tensorboard"})
    assert all(path.parent == run / "tensorboard" for path in run.rglob("*tfevents*"))


def edit(run, old, new):
    text = (run / "config.yaml").read_text()
    assert text.count(old) == 1
    (run / "config.yaml").write_text(text.replace(old, new))


def test_edits_to_config_yaml_are_used_and_the_command_line_wins(cli, run, caplog):
    edit(run, "  batch_size: 16", "  batch_size: 8  # my note")
    edit(run, "  optimizer: null", "  optimizer: {_target_: torch.optim.SGD, momentum: 9e-1}")
    edit(run, "max_steps: 30", "max_steps: 500")
    path = run / "config.yaml"
    path.write_bytes(typed := b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert resume(cli, run, 32) == 0
    assert "Using learner.batch_size=8, learner.optimizer=" in caplog.text
    assert "Not using the edit of max_steps." in caplog.text
    assert [path.read_bytes() for path in run.glob("set-aside/*/config.yaml")] == [typed]
    assert STATE.read(saves(run)[-1])[0]["counters"]["samples"] == 30 * 16 + 2 * 8
    assert run_manifest(run).overrides["learner.batch_size"] == "8"
    caplog.clear()
    assert resume(cli, run, 33) == 0 and not caplog.text
    assert run_manifest(run).config["learner"]["optimizer"]["momentum"] == 0.9

    edit(run, "  optimizer:\n    _target_: torch.optim.SGD\n    momentum: 0.9\n", "")
    edit(run, "  batch_size: 8\n", "")
    assert resume(cli, run, 34) == 0 and "Not using the edit of learner.batch_size" in caplog.text
    learner = run_manifest(run).config["learner"]
    assert (learner["optimizer"], learner["batch_size"]) == (None, 8)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  blocks: 1", "  blocks: 3", "cannot change model.blocks"),
        ("  batch_size: 16", "  batch_sise: 8", "unknown key learner.batch_sise"),
        ("  batch_size: 16", "  batch_size: [", "line"),
        ("  batch_size: 16", "  batch_size: 8\n  batch_size: 16", "duplicate key"),
    ],
)
def test_an_edit_that_cannot_be_used_is_refused_and_left(cli, run, old, new, cause):
    edit(run, old, new)
    message = str(resume(cli, run, 31))
    assert cause in message and "config.yaml was edited" in message
    assert new in (run / "config.yaml").read_text()


def test_an_edit_imports_nothing(cli, run, package):
    edit(run, "callbacks: {}", "callbacks: {logs: {_target_: lab.parts.Logs, number: 3}}")
    assert "--import lab.parts" in str(resume(cli, run, 31)) and "lab" not in sys.modules


@pytest.mark.parametrize("fixture", ["run-v1", "run-v2"])
def test_a_releases_config_yaml_is_no_edit_until_it_is_edited(cli, tmp_path, fixture, caplog):
    for name, size in ("same", 16), ("edited", 8):
        run = shutil.copytree(ref.DATA / fixture, tmp_path / name)
        edit(run, "  batch_size: 16", f"  batch_size: {size}")
        assert (
            resume(cli, run, 31) == 0 and run_manifest(run).config["learner"]["batch_size"] == size
        )
        assert ("was edited" in caplog.text) == (name == "edited")


def test_the_optimiser_can_change_and_keeps_the_moments_that_suit_it(cli, run, caplog):
    changes = [
        ("learner.optimizer={_target_:torch.optim.SGD,momentum:0.9}", "momentum_buffer", None),
        ("learner.optimizer._target_=torch.optim.Adam", "exp_avg", 1),
        ("learner.optimizer.eps=0.001", "exp_avg", 2),
        ("learner.optimizer.amsgrad=true", "max_exp_avg_sq", 1),
        ("~learner.optimizer.eps", "max_exp_avg_sq", 2),
        ("learner.optimizer=null", "exp_avg", 1),
    ]
    for step, (override, moment, age) in enumerate(changes, 31):
        caplog.clear()
        assert resume(cli, run, step, override) == 0, override
        moments = under("optimizer/stem.weight", STATE.read(saves(run)[-1])[1])
        assert moment in moments and moments.get("step") == age, override
        assert ("fresh moments" in caplog.text) == (age != 2)
        if override[0] == "~":
            optimizer = run_manifest(run).config["learner"]["optimizer"]
            assert optimizer == {"_target_": "torch.optim.Adam", "amsgrad": True}


def test_the_arguments_of_a_schedule_a_loss_and_a_callback_can_change(cli, run, package):
    parts = [
        "learner.schedule={_target_:lab.parts.Flat}",
        "+learner.losses.own={_target_:lab.parts.Fixed,amount:1}",
        "+callbacks.logs={_target_:lab.parts.Logs,number:1}",
        "learner.learning_rate=0.002",
    ]
    assert resume(cli, run, 31, *parts) == 0
    changes = "learner.schedule.share=0.5", "learner.losses.own.amount=2", "callbacks.logs.number=3"
    assert resume(cli, run, 32, *changes) == 0
    last = [
        read_curves(run)[t][-1][1] for t in ("learner/learning_rate", "loss/own", "mine/number")
    ]
    assert last == pytest.approx([0.001, 2, 3])
    assert "shear" in resume(cli, run, 33, "learner.schedule.shear=1")
    assert resume(cli, run, 33, "learner.losses.own=null", "~callbacks.logs") == 0
    assert (
        "own" not in run_manifest(run).config["learner"]["losses"]
        and not run_manifest(run).config["callbacks"]
    )


def test_import_of_a_package_covers_its_modules(cli, tiny, tmp_path, package):
    parts = (
        "model.heads.h._target_=lab.parts.Head",
        "callbacks.c={_target_:lab.parts.Logs,number:1}",
    )
    run = tmp_path / "run"
    assert cli("train", *tiny, *(f"+{p}" for p in parts), "max_steps=1", f"run_dir={run}")[0] == 0
    package()
    assert "--import lab.parts" in resume(cli, run, 2)
    assert resume(cli, run, 2, before=("--import", "lab")) == 0
    package()
    assert cli("--import", "lab", "eval", run, "--games", "2", "--simulations", "0")[0] == 0


@pytest.mark.parametrize("name", ["lab.__main__.Logs", "labour.parts.Logs", "json.tool.Logs"])
def test_import_covers_no_more_than_that(cli, run, tmp_path, package, name):
    (tmp_path / "lab" / "__main__.py").touch()
    edit(run, "callbacks: {}", f"callbacks: {{logs: {{_target_: {name}}}}}")
    assert "needs its module" in resume(cli, run, 31, before=("--import", "lab"))


def test_resume_of_a_checkpoint_gives_the_remedy(cli, run, tmp_path):
    inside = run / "checkpoints" / "best.safetensors"
    message = resume(cli, inside, 31)
    assert f"resume={run} continues" in message and f"init_from={inside} starts" in message
    for alone in shutil.copy(inside, tmp_path), "pretrained":
        message = resume(cli, alone, 31)
        assert f"init_from={alone} starts" in message and "continues" not in message
