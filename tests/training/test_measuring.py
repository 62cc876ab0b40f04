"""Pacing, the health curves, the ladder of opponents and the best checkpoint."""

from types import SimpleNamespace

import numpy as np
import pytest

import hexzero
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose
from hexzero.selfplay.games import VERDICTS
from hexzero.training import ladder
from hexzero.training.budget import Counters
from hexzero.training.curves import Curves, read_curves
from hexzero.training.ladder import Ladder
from hexzero.training.status import Status


class Owed(hexzero.Callback):
    """The samples that had been earned and not trained on, whenever more games arrived."""

    def __init__(self):
        self.owed, self.positions = [], 0

    def on_games(self, trainer, games):
        counters = trainer.status.counters
        if counters.step:
            self.owed.append(2 * self.positions - counters.samples)
        self.positions = counters.positions


def test_the_learner_takes_all_that_games_have_earned_and_no_more(tiny, tmp_path):
    settings = "deterministic=true", "max_steps=60", "learner.reuse=2", f"run_dir={tmp_path}"
    hexzero.train([*tiny, *settings], callbacks=[seen := Owed()], progress=False)
    assert len(seen.owed) > 3 and all(0 <= owed < 16 for owed in seen.owed)


@pytest.mark.parametrize(("old", "new"), [(1, 8), (8, 1)])
def test_a_changed_reuse_applies_only_to_later_games(tiny, tmp_path, old, new):
    settings = "deterministic=true", "max_steps=60", f"learner.reuse={old}", f"run_dir={tmp_path}"
    before = hexzero.train([*tiny, *settings], progress=False).counters
    more = f"resume={tmp_path}", f"learner.reuse={new}", "max_steps=200"
    after = hexzero.train(more, progress=False).counters
    earned = old * before.positions + new * (after.positions - before.positions)
    assert after.samples <= earned < 1.5 * after.samples


def test_a_run_draws_its_health_curves(run_dir):
    curves = read_curves(run_dir)
    for tag in ("fresh/policy_loss", "fresh/value_loss", "fresh/calibration_error"):
        assert 0 < curves[tag][-1][1] < 4, tag
    assert 0.5 < curves["games/distinct_openings"][-1][1] <= 1


def test_repeated_openings_and_wrong_resignations_are_counted(tmp_path):
    games = {
        "lengths": np.array([2, 2, 2, 2]),
        "rules": np.zeros(12, np.int32),
        "moves": np.array([0, 1, 0, 1, 0, 1, 2, 3]),
        "policy_sizes": np.zeros(8, np.int32),
        "winners": np.array([0, 0, 1, 1]),
        VERDICTS: np.array([0, 1, 1, -1]),
    }
    (tmp_path / "tensorboard").mkdir()
    curves = Curves(tmp_path, compose([]), Counters(), None)
    curves.admitted(games)
    curves.flush({})
    assert read_curves(tmp_path)["games/distinct_openings"] == [(0, 0.5)]
    assert read_curves(tmp_path)["games/false_resignations"] == [(0, pytest.approx(1 / 3))]


@pytest.fixture
def scripted(monkeypatch):
    """Matches go by the strengths that a test gives to steps. Bots have 0."""
    strengths = {}

    def match(self, player, opponent, games):
        lead = strengths[player.name] - strengths.get(opponent.name, 0)
        wins = round(100 / (1 + 10 ** (-lead / 400)))
        pairs = [[1.0, 1.0]] * wins + [[0.0, 0.0]] * (100 - wins)
        played = [SimpleNamespace(record=None)]
        return SimpleNamespace(pairs=pairs, score=wins / 100, interval=(0, 1), played=played)

    monkeypatch.setattr(Ladder, "_match", match)
    monkeypatch.setattr(Ladder, "_picture", lambda *_: b"")
    monkeypatch.setattr(ladder, "solved_share", lambda *_: 0)
    monkeypatch.setattr(ladder, "solved_value_error", lambda *_: 1)
    return strengths


def test_elo_goes_on_rising_long_after_the_bots_are_beaten(tiny, scripted, tmp_path):
    config = compose(tiny)
    spec = NetworkSpec.of(config)
    status, weights = Status(tmp_path), weights_of(Network(spec))
    watcher = Ladder(config, spec, status, "cpu")
    for step in range(1, 13):
        scripted[f"step {step}"] = 200 * step
        status.counters.step = step
        numbers = watcher.measure(weights).numbers
        assert numbers["elo/rating"] == pytest.approx(200 * step, rel=0.15)
    assert numbers["heuristic/score"] == 1 > numbers["ladder/rung"]


def test_the_best_checkpoint_is_the_best_rated_and_not_the_last(
    tiny, tmp_path, scripted, monkeypatch
):
    scripted |= {"step 2": 50, "step 4": 250, "step 6": 100, "step 8": 150}
    monkeypatch.setattr(
        Ladder, "due", lambda self: self._status.counters.step % 2 == 0 and self.unmeasured()
    )
    monkeypatch.setattr("hexzero.runs.events.EventFile.picture", lambda *_: None)
    hexzero.train([*tiny, "evaluation.share=0.1", "max_steps=8", f"run_dir={tmp_path}"])
    best = hexzero.load_checkpoint(tmp_path / "checkpoints" / "best.safetensors")
    assert best.training["step"] == 4
