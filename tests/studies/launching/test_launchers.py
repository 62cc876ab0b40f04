"""What is checked before a sweep starts, and Hydra's launchers."""

import sys
from pathlib import Path

import pytest

import hexzero
from hexzero.runs.directory import run_manifest

PREEMPTED = """
import os, signal
import hexzero

class Preempt(hexzero.Callback):
    def on_step(self, trainer, metrics):
        if trainer.status.counters.step == 3:
            os.kill(os.getpid(), signal.SIGUSR2)
"""


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("swept", "cause"),
    [
        ("game.size=4,40", "size must be"),
        ("model.conv=direction,NoSuchConv", "NoSuchConv"),
        ("experiment=hex_laptop,nope", "nope"),
        ("replay.max_positions=100,1000000000000", "of memory"),
        ("+learner.schedule._target_=hexzero.extend.Nothing", "Nothing"),
    ],
)
def test_a_bad_job_stops_the_sweep_before_any_starts(cli, tiny, swept, cause):
    assert cause in cli("train", "--multirun", *tiny, "max_steps=1", swept)[0]
    assert not names()


def test_a_requeued_submitit_job_resumes(cli, tiny):
    Path("preempted.py").write_text(PREEMPTED)
    own = "+callbacks.preempt._target_=preempted.Preempt", "max_steps=6"
    assert cli("train", "-m", "hydra/launcher=submitit_local", *tiny, *own)[0] == 0
    [run] = (path.parent for path in Path("runs").rglob("run.json"))
    assert [start["step"] for start in run_manifest(run).starts] == [0, 3]
    assert hexzero.load_checkpoint(run).training["step"] == 6
