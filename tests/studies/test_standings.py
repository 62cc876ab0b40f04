"""`hexzero rate` of a sweep, and runs that repeat each other."""

import csv
import json
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import forked
import numpy as np
import pytest
import reference as ref
from conftest import TINY

import hexzero
from hexzero.evaluation import tournament
from hexzero.evaluation.statistics import expected_score

BRIEF = "--games", 4, "--simulations", 0

pytestmark = pytest.mark.usefixtures("elsewhere")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Two seeds each of a setting that changes nothing."""
    path = tmp_path_factory.mktemp("rated") / "sweep"
    swept = "saving.keep=5,6", "seed=0,1", "max_steps=4", "deterministic=true", f"run_dir={path}"
    with forked.training("--multirun", *TINY, *swept) as process:
        assert forked.status_of(process) == 0
    return path


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_sweep_is_rated_on_one_scale(cli, sweep):
    status, out = cli("rate", sweep, *BRIEF, "--csv", "a.csv", "--plot", "a.png", "--json")
    *networks, bot = rows = rows_of("a.csv")
    assert status == 0 and Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert [(row["run"], row["label"], row["seed"], row["step"]) for row in networks] == [
        (str(sweep / str(job)), f"saving.keep={5 + job // 2}", str(job % 2), step)
        for job in range(4)
        for step in "04"
    ]
    last = hexzero.load_checkpoint(sweep / "3").training
    for key in ("games", "evaluations", "core_seconds"):
        assert float(networks[-1][key]) == last[key] > 0 and bot[key] == ""
    assert (bot["run"], bot["label"], bot["seed"], bot["elo"]) == ("", "heuristic", "", "0.0")
    report = json.loads(out)
    ratings = {r["name"]: [r["elo"], *r["interval"]] for r in report["ratings"]}
    assert {r["player"]: [float(r[k]) for k in ("elo", "low", "high")] for r in rows} == ratings
    assert len(report["matches"]) == 9 * 3


def test_the_plot_has_a_line_for_each_setting_and_a_band_over_its_seeds(sweep):
    result = hexzero.rate(sweep, games=4, simulations=0)
    assert result.plot().axes[0].get_xlabel() == "core-seconds of training"
    figure = result.plot("step")
    [axes], [legend] = figure.axes, figure.legends
    assert [text.get_text() for text in legend.get_texts()] == [
        f"saving.keep={keep} (range of 2 seeds)" for keep in (5, 6)
    ]
    elo = np.array([row.elo for row in result.rows[:4]]).reshape(2, 2)  # by seed and step
    np.testing.assert_allclose(axes.lines[0].get_data(), [[0, 4], elo.mean(0)])
    corners = {tuple(corner) for corner in axes.collections[0].get_paths()[0].vertices}
    assert corners == {(step, y) for step, both in zip((0, 4), elo.T, strict=True) for y in both}
    assert "the raw policy, solvers off" in figure.get_suptitle()


def test_seeds_that_saved_at_different_moments_share_a_line():
    from hexzero.studies.strength_plot import line_and_band

    first, second = np.array([[0, 10], [0, 100]]), np.array([[0, 4, 20], [20, 20, 340]])
    expected = [[0, 4, 10], [10, 30, 120], [0, 20, 100], [20, 40, 140]]
    np.testing.assert_allclose(line_and_band([first, second]), expected)
    apart = [first[:, -1:], second[:, -1:]]
    np.testing.assert_allclose(line_and_band(apart), [[15], [220], [100], [340]])


@pytest.mark.parametrize("name", ["run-v1", "run-v2"])
def test_runs_of_earlier_releases_are_rated_against_what_they_recorded(cli, name):
    run = ref.DATA / name
    assert cli("rate", run, *BRIEF, "--csv", "a.csv", "--plot", "a.svg")[0] == 0
    row = rows_of("a.csv")[1]
    assert (row["step"], row["evaluations"], row["core_seconds"]) == ("30", "", "")
    assert "minutes of training" in Path("a.svg").read_text()
    refusal = cli("rate", run, "--plot", "b.svg", "--compute", "evaluations")[0]
    assert "not every run has recorded evaluations: choose from minutes, games, step" in refusal


def test_names_stay_text_in_the_csv_and_the_plot(cli, sweep):
    name = '=1+1,"$\\oops$"\né'
    shutil.copytree(sweep / "0" / "checkpoints", Path(name, "checkpoints"))
    assert cli("rate", name, *BRIEF, "--csv", "a.csv", "--plot", "a.png")[0] == 0
    row = rows_of("a.csv")[0]
    assert row["run"] == row["label"] == f"'{name}" and float(row["low"]) < 0


def test_a_copied_run_or_a_repeated_seed_counts_once(cli, sweep, tiny, caplog):
    shutil.copytree(sweep, "backup")
    again = "saving.keep=5", "seed=1", "max_steps=4", "deterministic=true"
    assert cli("train", *tiny, *again, "run_dir=backup/again")[0] == 0
    alone, twice = (
        json.loads(cli("compare", *folders, *BRIEF, "--json")[1])
        for folders in ([sweep], [sweep, "backup"])
    )
    assert twice == alone and [group["seeds"] for group in twice["groups"]] == [[0, 1]] * 2
    assert f"backup/again is a copy or a repeat of {sweep / '1'}" in caplog.text
    newest = sweep / "0" / ".." / "0" / "checkpoints" / "step-00000004.safetensors"
    result = hexzero.rate(sweep, "backup", newest, anchor=sweep / "0", games=2, simulations=0)
    assert len(result.rows) == 8 and result.rows[1].elo == 0


def test_the_same_weights_under_another_seed_count_once(cli, sweep, tiny):
    swept = f"init_from={sweep / '0'}", "max_steps=0", "seed=0,1", "run_dir=same"
    assert cli("train", "-m", *tiny, *swept)[0] == 0
    assert "at least two runs" in cli("compare", "same", *BRIEF)[0]


def test_the_repeat_that_got_furthest_is_kept(sweep):
    shutil.copytree(sweep / "0", "early")
    Path("early/checkpoints/step-00000004.safetensors").unlink()
    result = hexzero.compare("early", sweep, games=2, simulations=0)
    assert [group.steps for group in result.groups] == [[4, 4]] * 2


@pytest.mark.parametrize("flags", ["rate --csv", "rate --plot", "compare --plot"])
def test_a_file_is_replaced_only_when_asked(cli, sweep, flags, monkeypatch):
    command, flag = flags.split()
    Path("mine.png").write_text("mine")
    arguments = command, sweep / "0", sweep / "1", *BRIEF, flag
    with monkeypatch.context() as patch:
        patch.delattr(tournament, "play_match")  # the refusal comes before any game
        assert "--force" in cli(*arguments, "mine.png")[0]
        assert "no folder" in cli(*arguments, "missing/a.png")[0]
    assert Path("mine.png").read_text() == "mine"
    assert cli(*arguments, "mine.png", "--force")[0] == 0
    assert Path("mine.png").stat().st_size > 100


def test_rate_never_writes_over_its_input_or_its_other_output(cli):
    Path("o.txt").write_text("a1")
    assert (
        "own input" in cli("rate", "random", "--openings", "o.txt", "--csv", "o.txt", "--force")[0]
    )
    assert "same file" in cli("rate", "random", "--csv", "a.png", "--plot", "./a.png")[0]


@pytest.fixture
def simulated(monkeypatch):
    """Each player is its true Elo, and a match is drawn from those."""

    def match(first, second, start, games, seed):
        rng, chance = random.Random(seed), expected_score(first - second)
        pairs = [[float(rng.random() < chance) for _ in "ab"] for _ in range(games // 2)]
        return SimpleNamespace(pairs=pairs)

    monkeypatch.setattr(tournament, "play_match", match)


@pytest.mark.parametrize(("count", "matches"), [(2, 1), (7, 21), (8, 24), (20, 60), (40, 120)])
def test_the_matches_grow_in_line_with_the_players(simulated, count, matches):
    players = {str(number): 20.0 * number for number in range(count)}
    _, played = tournament.round_robin(players, "0", None, 10, opponents=6)
    assert len({frozenset(match.names) for match in played}) == len(played) == matches


def test_few_matches_find_the_true_ratings_whatever_the_order(simulated):
    errors, covered = [], []
    for seed in range(12):
        truth = np.random.default_rng(seed).uniform(0, 1500, 24)
        players = {str(number): elo - truth[0] for number, elo in enumerate(truth)}
        ratings, _ = tournament.round_robin(players, "0", None, 40, seed, opponents=6)
        errors.append(np.std([rating.elo - players[rating.name] for rating in ratings]))
        covered += [r.interval[0] <= players[r.name] <= r.interval[1] for r in ratings]
    assert np.mean(errors) < 55 and np.mean(covered) > 0.9
