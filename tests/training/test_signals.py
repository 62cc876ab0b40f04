"""The signals that schedulers send, to the trainer alone or to every process of a job."""

import signal

import forked
import pytest
from scheduler import Send

import hexzero
from hexzero.nn.checkpoint import checkpoint_step, run_checkpoints
from hexzero.recipes.composing import compose
from hexzero.runs.directory import STATE, numbered
from hexzero.training.supply import Supply
from hexzero.training.trainer import train


def saved_step(run):
    return STATE.read(max(numbered(run / "state", "state").values()))[0]["counters"]["step"]


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGUSR2])
def test_a_schedulers_warning_saves(tiny, tmp_path, number):
    send = f"+callbacks.send={{_target_:scheduler.Send,number:{number:d}}}"
    with forked.training(*tiny, send, f"run_dir={tmp_path}") as process:
        assert forked.status_of(process) == 128 + number
    assert saved_step(tmp_path) == 3


def test_the_save_does_not_wait_for_the_workers_to_end(tiny, tmp_path, monkeypatch):
    """That is slow with a Ray that is dead or out of reach."""
    saved = []
    monkeypatch.setattr(Supply, "close", lambda _: saved.append(saved_step(tmp_path)))
    train(compose([*tiny, f"run_dir={tmp_path}"]), callbacks=[Send(signal.SIGTERM)])
    assert saved[0] == 3


@pytest.fixture
def heard():
    """What a program's own handler of SIGUSR2 is given."""
    numbers = []
    before = signal.signal(signal.SIGUSR2, lambda number, _: numbers.append(number))
    yield numbers
    signal.signal(signal.SIGUSR2, before)


def test_a_programs_own_handler_runs_once_after_the_save(tiny, tmp_path, heard):
    hexzero.train([*tiny, f"run_dir={tmp_path}"], callbacks=[Send(signal.SIGUSR2)], progress=False)
    assert heard == [signal.SIGUSR2] and saved_step(tmp_path) == 3


def test_under_submitit_only_its_own_signal_ends_the_job(tiny, tmp_path, monkeypatch, heard):
    monkeypatch.setenv("SUBMITIT_EXECUTOR", "slurm")
    config = compose([*tiny, "max_steps=5", f"run_dir={tmp_path}"])
    assert train(config, callbacks=[Send(signal.SIGUSR1)]).signal is None
    assert [checkpoint_step(path) for path in run_checkpoints(tmp_path)] == [0, 3, 5]
