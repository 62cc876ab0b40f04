"""Stops, kills, damaged files and full disks. HEXZERO_KILLS=50 makes the kill test thorough."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import reference as ref

from hexzero.base.storage import Format
from hexzero.learning import learner, objective
from hexzero.nn.checkpoint import CHECKPOINT, load_checkpoint, run_checkpoints
from hexzero.recipes.composing import compose
from hexzero.runs.directory import STATE, RunDirectory, numbered
from hexzero.runs.events import EventFile
from hexzero.runs.replay import SHARD
from hexzero.training.curves import read_curves
from hexzero.training.trainer import train


def saves(run):
    return list(numbered(run / "state", "state").values())


def saved_step(run):
    return STATE.read(saves(run)[-1])[0]["counters"]["step"]


def assert_curves_only_advance(run):
    for tag, points in read_curves(run).items():
        steps = [step for step, _ in points]
        assert steps == sorted(set(steps)), tag


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.0005)


def launch(*overrides):
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "hexzero", "train", *overrides], stdout=subprocess.DEVNULL
    )


@pytest.fixture
def run(run_dir, tmp_path):
    return shutil.copytree(run_dir, tmp_path / "moved here")


def resume(cli, run, steps, *more):
    return cli("train", f"resume='{run}'", f"max_steps={steps}", "evaluation.share=0", *more)[0]


@pytest.mark.parametrize(
    "game", [[], ["game=hexo_small", "game.max_moves=20"]], ids=["hex", "hexo"]
)
@pytest.mark.parametrize("extended", [False, True])
def test_a_stopped_and_resumed_run_is_bit_identical(cli, tiny, tmp_path, game, extended):
    """One that is given a larger budget is too, if nothing in its recipe goes by the budget."""
    first_budget, stop = (40, 17) if extended else (60, 55)
    settings = [
        *(tiny[1:] if game else tiny),
        *game,
        "deterministic=true",
        "replay.max_positions=100",
        *["learner.cooldown=0", "curriculum=[]"] * extended,
    ]
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    train(compose([*settings, "max_steps=60", f"run_dir={whole}"]))

    def interrupt(status):
        if status.counters.step == stop:
            signal.raise_signal(signal.SIGTERM)

    stopped = train(
        compose([*settings, f"max_steps={first_budget}", f"run_dir={parts}"]), interrupt
    )
    assert (stopped.signal, saved_step(parts)) == (signal.SIGTERM, stop)
    assert cli("train", f"resume={parts}")[0] == 0 and saved_step(parts) == first_budget
    assert resume(cli, parts, 60) == 0
    expected, actual = (STATE.read(saves(path)[-1])[1] for path in (whole, parts))
    assert {k: v.tobytes() for k, v in actual.items()} == {
        k: v.tobytes() for k, v in expected.items()
    }
    assert_curves_only_advance(parts)


def test_kills_at_random_moments_all_resume(cli, tiny, tmp_path):
    rng, run, inside = random.Random(0), tmp_path / "run", 0
    start = [
        *tiny,
        "max_minutes=null",
        "saving.seconds=0.05",
        "selfplay.workers=1",
        f"run_dir={run}",
    ]
    kills, reached = int(os.environ.get("HEXZERO_KILLS", 3)), 0
    for kill in range(kills):
        last = saves(run)[-1:]
        process = launch(*([f"resume={run}"] if kill else start))
        try:
            wait_for(lambda last=last: saves(run)[-1:] != last, process)
            time.sleep(rng.uniform(0, 1.2))
            workers = psutil.Process(process.pid).children()
            if kill % 2:
                folder = run / rng.choice(["state", "replay", "checkpoints"])
                wait_for(lambda folder=folder: any(folder.glob(".*.partial")), process)
        finally:
            process.kill()
        assert process.wait() == -signal.SIGKILL
        inside += any(run.rglob(".*.partial"))
        assert saved_step(run) >= reached
        reached = saved_step(run)
        for worker in workers:  # orphans end by themselves
            deadline = time.monotonic() + 60
            while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.05)
    assert (
        resume(cli, run, reached + 5, "selfplay.workers=0") == 0 and saved_step(run) == reached + 5
    )
    assert_curves_only_advance(run)
    games = [SHARD.read(path)[1] for path in (run / "replay").iterdir()]
    names = [name for g in games for name in zip(g["streams"], g["numbers"], strict=True)]
    assert len(set(names)) == len(names) and not list(run.rglob(".*.partial"))
    print(f"{kills} kills, {inside} inside a write, {reached} steps kept")


def test_ctrl_c_saves_and_a_second_trainer_is_turned_away(cli, tiny, tmp_path):
    process = launch(*tiny, f"run_dir={tmp_path}")
    try:
        wait_for(lambda: run_checkpoints(tmp_path), process)
        assert "in use by another trainer" in cli("train", f"resume={tmp_path}")[0]
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    finally:
        process.kill()
    assert len(saves(tmp_path)) == 2


@pytest.mark.parametrize("folder", ["state", "replay", "checkpoints", "tensorboard", "."])
def test_a_truncated_newest_file_is_survived(cli, run, folder, caplog):
    newest = run / "run.json" if folder == "." else sorted((run / folder).iterdir())[-1]
    newest.write_bytes(newest.read_bytes()[:-20])
    assert resume(cli, run, 35) == 0 and load_checkpoint(run)[1]["step"] == 35
    assert (newest.name in caplog.text) == (folder in ("state", "replay", "."))
    assert_curves_only_advance(run)


@pytest.mark.parametrize("room", range(9))
def test_a_full_disk_stops_the_run_with_its_last_save_intact(cli, run, room, monkeypatch):
    real, writes = os.fsync, iter(range(10**6))

    def filling(descriptor):
        if next(writes) >= 2 * room + 4:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        real(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        assert "the disk is full" in resume(cli, run, 400, "saving.seconds=0.01")
    assert saved_step(run) >= 30 and not list(run.rglob(".*.partial"))
    assert resume(cli, run, saved_step(run) + 2) == 0


def test_a_non_finite_loss_never_reaches_a_checkpoint(cli, run, monkeypatch):
    real = objective.losses
    monkeypatch.setattr(objective, "losses", lambda x, *rest: real(x * float("nan"), *rest))
    assert "the loss is not finite at step 30" in resume(cli, run, 40)
    assert saved_step(run) == 30
    assert all(np.isfinite(array).all() for array in STATE.read(saves(run)[-1])[1].values())


@pytest.mark.parametrize(
    ("override", "name"),
    [
        ("game.size=5", "game.size"),
        ("game=hexo", "game"),
        ("model=gine", "model.conv"),
        ("seed=4", "seed"),
        ("encoder=plain", "encoder"),
        ("run_dir=elsewhere", "run_dir"),
    ],
)
def test_overrides_that_cannot_apply_are_refused_by_name(cli, run, override, name):
    before = (run / "run.json").read_text()
    assert name in resume(cli, run, 31, override) and (run / "run.json").read_text() == before


def test_overrides_that_can_apply_are_kept(cli, run):
    assert resume(cli, run, 31, "learner.learning_rate=0.001", "game=hex") == 0
    assert resume(cli, run, 32) == 0
    config = json.loads((run / "run.json").read_text())["config"]
    assert (config["learner"]["learning_rate"], config["learner"]["batch_size"]) == (0.001, 16)


@pytest.mark.parametrize("kind", [STATE, SHARD])
def test_files_from_a_newer_version_are_refused(cli, run, kind):
    path = sorted((run / kind.name).iterdir())[-1]
    Format(kind.name, kind.version + 1).write(path, *kind.read(path))
    message = resume(cli, run, 31)
    assert path.name in message and "from a newer hexzero" in message and path.exists()


def test_saves_write_only_new_games_and_old_files_are_pruned(cli, run):
    assert (
        resume(cli, run, 120, "saving.seconds=0.001", "saving.keep=5", "replay.max_positions=100")
        == 0
    )
    shards = numbered(run / "replay", "shard")
    assert max(shards) > 10 and len(shards) <= 5 and len(saves(run)) == 2
    steps = [load_checkpoint(path)[1]["step"] for path in run_checkpoints(run)]
    assert len(steps) == 5 and (steps[0], steps[-1]) == (0, 120) and 20 < steps[2] < 110
    assert (run / "checkpoints" / "best.safetensors").exists()


def test_curves_forget_steps_that_a_crash_undid(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    (folder := tmp_path / "tensorboard").mkdir()
    for resumed_at, value, steps in [(0, 1, [1, 2, 3, 4]), (2, 2, [2, 3, 5]), (3, 3, [4])]:
        curves = EventFile(folder, resumed_at)
        for step in steps:
            curves.scalars(step, {"x": value})
    points = [(e.step, e.value) for e in EventAccumulator(str(folder)).Reload().Scalars("x")]
    assert points == read_curves(tmp_path)["x"] == [(1, 1), (2, 1), (3, 2), (4, 3)]


def test_a_run_killed_before_its_first_save_resumes(cli, tiny, tmp_path):
    directory = RunDirectory(tmp_path, resume=False)
    directory.record_start(compose(tiny), 0)
    directory.close()
    assert resume(cli, tmp_path, 2) == 0 and saved_step(tmp_path) == 2


def test_the_format_version_1_fixture_resumes_whole(cli, tmp_path, caplog):
    run = shutil.copytree(ref.DATA / "run-v1", tmp_path / "run")
    before = STATE.read(saves(run)[-1])
    assert (
        resume(cli, run, 30) == 0 and "damaged" not in caplog.text and "missing" not in caplog.text
    )
    after = STATE.read(saves(run)[-1])
    assert after[0]["shards"] == before[0]["shards"] != []
    # Version 1 stacked Muon's momenta, and numbered Adam's parameters, the matrices first.
    matrices = ["stem", "blocks.0.summary", "policy", "value.0", "value.2"]
    biases = ["stem", "blocks.0.first", "blocks.0.second", "value.0", "value.2"]
    owners = [f"{name}.weight" for name in matrices] + [f"{name}.bias" for name in biases]
    expected = dict(before[1])
    for layer, momentum in zip(
        ["first", "second"], expected.pop("optimizer/momentum"), strict=True
    ):
        expected[f"optimizer/blocks.0.{layer}.weight/muon"] = momentum
    for name in [name for name in expected if name.startswith("optimizer/adam.")]:
        _, index, key = name.split(".")
        expected[f"optimizer/{owners[int(index)]}/{key}"] = expected.pop(name)
    assert all((after[1][name].ravel() == old.ravel()).all() for name, old in expected.items())
    assert resume(cli, run, 32) == 0 and saved_step(run) == 32


def test_the_format_version_2_fixture_resumes_whole(cli, tmp_path, caplog):
    run = shutil.copytree(ref.DATA / "run-v2", tmp_path / "run")
    header, arrays = STATE.read(saves(run)[-1])
    assert resume(cli, run, 30) == 0
    assert "damaged" not in caplog.text and "missing" not in caplog.text
    again, kept = STATE.read(saves(run)[-1])
    # Its ratings were made with a solver, and so are on another scale.
    assert (again["shards"], again["matchups"]) == (header["shards"], header["matchups"])
    best = CHECKPOINT.read(ref.DATA / "run-v2" / "checkpoints" / "best.safetensors")[1]
    np.testing.assert_equal(kept, arrays | learner.prefixed("best", best))
    assert resume(cli, run, 32) == 0 and saved_step(run) == 32


def test_the_format_version_3_fixture_resumes_whole(cli, tmp_path):
    run = shutil.copytree(ref.DATA / "run-v3", tmp_path / "run")
    header, arrays = STATE.read(saves(run)[-1])
    assert resume(cli, run, 30) == 0
    again, kept = STATE.read(saves(run)[-1])
    assert all(again[key] == header[key] for key in ("shards", "matchups", "best"))
    np.testing.assert_equal(kept, arrays)
    assert resume(cli, run, 99, "max_positions=256") == 0 and saved_step(run) == 40
