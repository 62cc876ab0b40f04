"""Ordinary mishaps of a long run, none of which may lose work or pass in silence."""

import errno
import json
import multiprocessing
import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import closing
from functools import partial
from pathlib import Path

import forked
import psutil
import pytest

from hexzero.base.errors import RunError
from hexzero.base.storage import Format
from hexzero.learning.divergence import DivergenceGuard
from hexzero.nn.checkpoint import load_checkpoint, run_checkpoints
from hexzero.recipes.composing import compose
from hexzero.runs.directory import STATE, numbered, run_manifest
from hexzero.training.curves import read_curves
from hexzero.training.progress import Display
from hexzero.training.trainer import train


def saves(run):
    return list(numbered(run / "state", "state").values())


def saved_step(run):
    return STATE.read(saves(run)[-1])[0]["counters"]["step"]


@pytest.fixture
def run(run_dir, tmp_path):
    return shutil.copytree(run_dir, tmp_path / "run")


def resume(cli, run, steps, *more):
    quiet = "evaluation.share=0", "evaluation.final_games=0"
    return cli("train", f"resume={run}", f"max_steps={steps}", *quiet, *more)[0]


def test_a_stopped_worker_is_noticed_replaced_and_reported(tiny, tmp_path, caplog):
    before, stopped = set(psutil.Process().children()), {}

    def stop_the_worker(status):
        if status.counters.step and not stopped:
            [worker] = set(psutil.Process().children()) - before
            worker.suspend()
            stopped[worker] = None
        for worker, step in stopped.items():
            if not worker.is_running():  # with a lead of 1, further steps need new games
                stopped[worker] = step = step or status.counters.step
                status.signal = 15 if status.counters.step > step + 3 else None

    remote = ["selfplay.workers=1", "selfplay.trainer_plays=false", "selfplay.max_lead=1"]
    config = compose([*tiny, *remote, "selfplay.max_silence=4", f"run_dir={tmp_path}"])
    assert train(config, stop_the_worker).signal == 15
    assert "it hung" in caplog.text and read_curves(tmp_path)["workers/replaced"][-1][1] >= 1


def test_a_closed_terminal_saves(tiny, tmp_path):
    with forked.training(*tiny, f"run_dir={tmp_path}") as process:
        forked.wait_for(lambda: run_checkpoints(tmp_path), process)
        os.kill(process.pid, signal.SIGHUP)
        assert forked.status_of(process) == 128 + signal.SIGHUP
    assert len(saves(tmp_path)) == 2


def test_a_run_under_nohup_outlives_its_terminal(tiny, tmp_path):
    start = *tiny, "max_steps=20", f"run_dir={tmp_path}"
    with forked.training(*start, prepare=forked.ignore_hangups) as process:
        forked.wait_for(lambda: (tmp_path / "run.json").exists(), process)
        os.kill(process.pid, signal.SIGHUP)
        assert forked.status_of(process) == 0 and saved_step(tmp_path) == 20


def test_output_to_a_closed_pipe_saves(tiny, tmp_path, capfd):
    reader, writer = multiprocessing.Pipe(duplex=False)
    reader.close()
    start = *tiny, f"run_dir={tmp_path}"
    with forked.training(*start, prepare=partial(forked.write_to, writer)) as process:
        assert forked.status_of(process) == 128 + signal.SIGPIPE
    assert len(saves(tmp_path)) == 2


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EIO])
def test_output_that_closes_later_keeps_every_step(tiny, tmp_path, number, monkeypatch):
    def show(_, status):
        if status.counters.step >= 5:
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(Display, "_print", show)
    config = compose([*tiny, f"run_dir={tmp_path}"])
    with closing(Display(config, [])) as display:
        assert train(config, display.show).signal
    assert saved_step(tmp_path) == 5


def stop_at_first_step(monkeypatch):
    from hexzero.learning.learner import Learner

    real = Learner.train

    def then_interrupt(self, replay, step, spent):
        if step == 0:
            signal.raise_signal(signal.SIGINT)
        return real(self, replay, step, spent)

    monkeypatch.setattr(Learner, "train", then_interrupt)


@pytest.mark.parametrize("name", ["José's run [lr=0.1,b=(2)] 围棋", "1.10", 'a\\b "c" $HOME {x}'])
def test_a_folder_has_the_name_as_typed_and_the_resume_command_can_be_pasted(
    cli, tiny, tmp_path, monkeypatch, name
):
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        stop_at_first_step(patch)
        status, out = cli("train", *tiny, "max_steps=3", f"run_dir={name}")
    assert status == 130 and [path.name for path in tmp_path.iterdir()] == [name]
    command = re.search(r"Continue with: hexzero (.*)", out)[1]
    pasted = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {command}"], text=True)
    assert cli(*pasted.splitlines())[0] == 0 and saved_step(Path(name)) == 3
    assert compose([f"init_from={name}"]).init_from == name


@pytest.mark.parametrize("name", ["007", "1e3", "true", "null", "'q'", "a${b}", "x\\", "[1]", "é,"])
def test_any_folder_survives_the_resume_command(name):
    from hexzero.recipes.overrides import resume_command

    *_, override = shlex.split(resume_command(Path(name)))
    assert compose([override.replace("resume=", "run_dir=", 1)]).run_dir == name


def damage(path, old, new):
    assert path.read_bytes().count(old) == 1
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize("part", ["name", "version", "not a digit"])
def test_a_damaged_byte_in_the_newest_save_falls_back(cli, run, part, caplog):
    version = b'"format_version":"%d"' % STATE.version
    old, new = {
        "name": (b"hexzero.state", b"hexzero.stbte"),
        "version": (version, b'"format_version":"9"'),
        "not a digit": (version, b'"format_version":"q"'),
    }[part]
    damage(newest := saves(run)[-1], old, new)
    assert resume(cli, run, 31) == 0 and saved_step(run) == 31 and newest.name in caplog.text


@pytest.mark.parametrize("part", ["syntax", "name", "version", "setting", "missing"])
def test_a_damaged_run_json_falls_back(cli, run, part, caplog):
    path = run / "run.json"
    version = b'"format_version": %d' % json.loads(path.read_text())["format_version"]
    if part == "missing":
        path.unlink()
    else:
        old, new = {
            "syntax": (b'"starts"', b'"starts\xff'),
            "name": (b"hexzero.run", b"hexzero.rum"),
            "version": (version, b'"format_version": 9'),
            "setting": (b'"batch_size": 16', b'"batch_size": 96'),
        }[part]
        damage(path, old, new)
    assert resume(cli, run, 31) == 0 and "run.json" in caplog.text
    assert run_manifest(run).config["learner"]["batch_size"] == 16


def test_a_really_newer_run_json_is_refused_by_name(cli, run, monkeypatch):
    from hexzero.runs import manifest

    saved = manifest.read_manifest(run)
    with monkeypatch.context() as patch:
        patch.setattr(manifest, "RUN", Format("run", 9))
        manifest.write_manifest(run, saved)
    assert "run format version 9, from a newer hexzero" in resume(cli, run, 31)


@pytest.mark.parametrize(
    ("folder", "skip"),
    [(".", 0), ("state", 1), ("replay", 0), ("checkpoints", 1), ("tensorboard", 2)],
)
def test_a_kill_inside_a_write_damages_nothing(cli, run, folder, skip, caplog):
    settings = f"resume={run}", "max_steps=400", "saving.seconds=0.01", "evaluation.share=0"
    die = partial(forked.die_inside_write, run, folder, skip)
    with forked.training(*settings, prepare=die) as process:
        assert forked.status_of(process) == -signal.SIGXFSZ
    json.loads((run / "run.json").read_text())
    for kind, name in {"state": "state", "replay": "replay", "checkpoints": "checkpoint"}.items():
        for path in (run / kind).glob("[!.]*"):
            Format(name, 9).read(path)
    assert (step := saved_step(run)) >= 30
    assert resume(cli, run, step + 1) == 0 and not caplog.text
    assert read_curves(run)["progress/games"][-1][0] == step + 1
    assert not list(run.rglob(".*.partial"))


def weights(run):
    return {name: t.numpy().tobytes() for name, t in load_checkpoint(run)[0].state_dict().items()}


def test_divergence_is_reported_and_the_last_good_weights_are_kept(cli, run):
    before = weights(run)
    message = resume(cli, run, 130, "learner.learning_rate=5", "saving.seconds=0.0001")
    assert "diverged" in message and "learner.learning_rate" in message
    assert weights(run) == before
    assert resume(cli, run, 40, "learner.learning_rate=0.006") == 0


# Some blow up, in some every unit dies, and the last goes on guessing with huge weights.
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 53])
def test_a_new_run_that_diverges_fails(cli, tiny, tmp_path, seed):
    start = *tiny, "learner.learning_rate=5", "max_steps=60", f"run_dir={tmp_path}"
    message, _ = cli("train", *start, "deterministic=true", f"seed={seed}")
    assert "learner.learning_rate well below 5" in str(message)
    assert load_checkpoint(tmp_path)[1]["step"] == 0


def test_weights_may_grow_without_limit_but_not_in_a_rush():
    guard = DivergenceGuard(0.006)
    for step in range(1000):
        guard.watch(step, {"learner/weight_norm": 1.02**step})  # 7 times in 100 steps
    assert guard.trusted()
    with pytest.raises(RunError, match="the weights had grown"):
        for step in range(1, 20):
            guard.watch(999 + step, {"learner/weight_norm": 1.02**999 * 1.1**step})


@pytest.mark.parametrize(
    "overrides",
    [
        ["model.channels=1024", "model.blocks=64"],
        ["learner.batch_size=131072"],
        ["replay.max_positions=1000000000"],
        ["search.simulations=1000000"],
        ["evaluation.final_simulations=1000000"],
    ],
    ids=lambda overrides: overrides[0],
)
def test_a_run_too_large_for_the_machine_is_refused(cli, tmp_path, monkeypatch, overrides):
    real, pages = os.sysconf, (16 << 30) // os.sysconf("SC_PAGE_SIZE")
    monkeypatch.setattr(os, "sysconf", lambda n: pages if n == "SC_PHYS_PAGES" else real(n))
    monkeypatch.chdir(tmp_path)
    message = cli("train", *overrides, "device=cpu", "cores=2")[0]
    assert re.search(rf"needs about [\d,.]+ GB.*lower .*{overrides[0].split('=')[0]}", message)
    assert not list(tmp_path.iterdir())


def test_memory_that_runs_out_anyway_is_named(cli, run, monkeypatch):
    import torch

    from hexzero.learning.learner import Learner

    monkeypatch.setattr(Learner, "train", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    assert re.search("out of memory.*learner.batch_size", resume(cli, run, 31))


def test_another_oserror_gives_its_own_cause(cli, run, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE), "/dev/accelerator")

    monkeypatch.setattr("hexzero.learning.learner.Learner.train", refuse)
    message = resume(cli, run, 31)
    assert "Too many open files: '/dev/accelerator'" in message and "cannot write" not in message


@pytest.mark.parametrize("head", ["# my recipe\n# @package _global_\n", "", "\ufeff"])
def test_an_experiment_file_works_whatever_stands_above_it(cli, tmp_path, head):
    (tmp_path / "experiment").mkdir()
    recipe = "defaults:\n  - override /game: quadhex\nmax_minutes: 1.5\n"
    (tmp_path / "experiment" / "mine.yaml").write_text(head + recipe, "utf-8")
    out = cli("train", "--config-dir", tmp_path, "experiment=mine", "--cfg", "job")[1]
    assert "\nmax_minutes: 1.5\n" in out and "\ngame:\n  name: quadhex\n" in out


def test_another_file_without_its_package_line_is_told_so(cli, tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game" / "mine.yaml").write_text("# note\n# @package _global_\ngame: {name: hex}\n")
    assert (
        "`# @package _global_` as its very first" in cli("train", "-cd", tmp_path, "game=mine")[0]
    )


def test_a_run_that_ends_before_its_first_step_fails_and_says_why(cli, tiny, tmp_path):
    short = "max_minutes=0.002", "replay.min_positions=100000"
    message = cli("train", *tiny, *short, f"run_dir={tmp_path}")[0]
    assert re.search("nothing was learned.*replay.min_positions=100000", str(message))
    assert resume(cli, tmp_path, 1, "max_minutes=5", "replay.min_positions=32") == 0
