"""`hexzero compare`, and the intervals of settings."""

import json
import shutil
from pathlib import Path

import forked
import numpy as np
import pytest
import reference as ref
from conftest import TINY

import hexzero
from hexzero.studies.repeats import Repeats, student_95

pytestmark = pytest.mark.usefixtures("elsewhere")


def names(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Three seeds each of an untrained and a trained network."""
    path = tmp_path_factory.mktemp("sweeps") / "lr=1, é"
    swept = "deterministic=true", "max_steps=0,80", "seed=0,1,2", f"run_dir={path}"
    with forked.training("--multirun", *TINY, *swept) as process:
        assert forked.status_of(process) == 0
    return path


def test_compare_groups_pools_and_names_the_winner(cli, sweep):
    status, out = cli(
        "compare", sweep, "--games", 40, "--simulations", 0, "--plot", "a.png", "--json"
    )
    report = json.loads(out)
    best, worst = report["groups"]
    assert status == 0 and report["winner"] == best["label"] == "max_steps=80"
    assert best["runs"] == [str(sweep / job) for job in "345"] and best["seeds"] == [0, 1, 2]
    assert worst["overrides"] == {"max_steps": "0"} and worst["steps"] == [0, 0, 0]
    assert best["interval"][1] > best["score"] > 0.5 > worst["score"] > worst["interval"][0]
    assert best["score"] + worst["score"] == pytest.approx(1)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_one_seed_each_cannot_tell_however_clear_the_games(sweep):
    result = hexzero.compare(sweep / "0", sweep / "3", games=100, simulations=0)
    assert result.differences[0].interval[0] > 0
    assert result.winner is None and "cannot tell" in str(result) and "seed=0,1,2" in str(result)


def test_a_setting_that_changes_nothing_does_not_win(cli, tiny):
    swept = "saving.keep=5,6", "seed=0,1", "max_steps=0", "run_dir=same"
    assert cli("train", "-m", *tiny, *swept)[0] == 0
    assert names() == ["same"]
    assert [name for name in names("same") if name != ".lock"] == [*"0123", "multirun.yaml"]
    out = cli("compare", "same", "--games", 20, "--simulations", 0)[1]
    assert "cannot tell" in out and "saving.keep=5" in out and "saving.keep=6" in out


def test_runs_of_the_first_release_are_named_by_their_settings(caplog):
    for name in "ab":
        shutil.copytree(ref.DATA / "run-v1", Path("old", name, "run"))
    path = Path("old/b/run/run.json")
    manifest = json.loads(path.read_text())
    manifest["config"]["max_steps"] = 99
    path.write_text(json.dumps(manifest))
    result = hexzero.compare("old", games=2, simulations=0)
    assert {group.label for group in result.groups} == {"max_steps=30", "max_steps=99"}
    assert "b/run has not spent its budget" in caplog.text and "a/run" not in caplog.text


def test_compare_refuses_what_it_cannot_compare(cli, sweep, tiny):
    assert "no folder" in cli("compare", "missing")[0]
    assert "holds no run" in cli("compare", ".")[0]
    assert "at least two runs" in cli("compare", sweep / "0")[0]
    assert "must end in" in cli("compare", sweep, "--plot", "a.txt")[0]
    assert (
        cli("train", *tiny, "game=quadhex", "game.size=6", "max_steps=0", "run_dir=other")[0] == 0
    )
    assert "hex and quadhex" in cli("compare", sweep, "other")[0]


def test_students_t_matches_its_table():
    table = {1: 12.706, 2: 4.303, 4: 2.776, 10: 2.228, 30: 2.042, 1000: 1.962}
    assert {freedom: round(student_95(freedom), 3) for freedom in table} == table


@pytest.mark.parametrize(("groups", "seeds"), [(2, 2), (4, 3)])
def test_intervals_cover_and_equal_settings_seldom_have_a_winner(groups, seeds):
    draws = np.random.default_rng(0).normal(size=(2000, groups, seeds))
    trials = [Repeats(draw.tolist(), least_variance=0) for draw in draws]
    for interval in (lambda t: t.interval(0)), (lambda t: t.lead(0, 1)):
        assert 0.935 < np.mean([low < 0 < high for low, high in map(interval, trials)]) < 0.965
    assert np.mean([trial.winner() is not None for trial in trials]) < 0.065


def test_runs_that_agree_by_chance_are_no_surer_than_their_games():
    assert Repeats([[0.52, 0.52], [0.48, 0.48]], least_variance=0.05**2).winner() is None
    assert Repeats([[0.52, 0.52], [0.48, 0.48]], least_variance=0.01**2).winner() == 0
