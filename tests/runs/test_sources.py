"""A run keeps the teacher, the records and the first weights that it began with."""

import shutil

import numpy as np
import pytest

import hexzero
from hexzero.nn.checkpoint import weights_of
from hexzero.training.saving import Saver

WON = "(;FF[4]GM[11]SZ[4]RE[B+];B[d1];W[a1];B[c2];W[a2];B[b3])"
LONGER = "(;FF[4]GM[11]SZ[4]RE[W+];B[d1];W[a1];B[c2];W[a2];B[b3];W[a3])"


@pytest.fixture
def home(run_dir, tmp_path, monkeypatch):
    """The current folder, with a run called `older`. Another one is `away`."""
    shutil.copytree(run_dir, tmp_path / "older")
    (tmp_path / "away").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


def train(*overrides):
    """Gives the games that were played."""
    played = []

    class Watch(hexzero.Callback):
        def on_games(self, trainer, games):
            played.append({name: games[name] for name in ("moves", "values", "lengths")})

    hexzero.train(overrides, callbacks=[Watch()], progress=False)
    return played


@pytest.mark.parametrize("mishap", ["pruned", "moved on", "relative"])
def test_a_run_keeps_its_teacher(tiny, home, mishap, monkeypatch):
    train(*tiny, "deterministic=true", "teacher=older", "max_steps=2", "run_dir=student")
    shutil.copytree("student", "twin")
    expected = train("resume=twin", "max_steps=25")
    if mishap == "pruned":
        shutil.rmtree("older")
    elif mishap == "moved on":
        train("resume=older", "max_steps=40", "evaluation.share=0", "evaluation.final_games=0")
    else:
        monkeypatch.chdir("away")
    assert expected
    np.testing.assert_equal(train(f"resume={home / 'student'}", "max_steps=25"), expected)


def test_the_teacher_changes_when_asked_and_never_in_silence(tiny, home, caplog):
    first, copy = (
        "older/checkpoints/step-00000000.safetensors",
        home / "student/teacher.safetensors",
    )
    train(*tiny, "teacher=older", "max_steps=0", "run_dir=student")
    assert hexzero.load_checkpoint(copy).training["step"] == 30
    train("resume=student", "teacher=older")
    assert "keeps its copy of the teacher" in caplog.text
    train("resume=student", f"teacher={first}")
    assert hexzero.load_checkpoint(copy).training["step"] == 0
    copy.write_bytes(copy.read_bytes()[:-1])
    with pytest.raises(hexzero.InputError, match="Delete it to take the teacher anew"):
        train("resume=student")
    copy.unlink()  # as in a run of release 0.2
    train("resume=student")
    assert f"takes {first} as it is now" in caplog.text and copy.exists()


def test_records_are_those_that_were_meant_and_a_change_is_told(tiny, home, monkeypatch, caplog):
    def lengths(*overrides):
        return {n for games in train(*overrides) for n in games["lengths"].tolist()}

    (home / "games.sgf").write_text(WON)
    (home / "away" / "games.sgf").write_text(LONGER)
    assert lengths(*tiny, "records=games.sgf", "max_steps=5", "run_dir=student") == {5}
    monkeypatch.chdir("away")
    for steps in 10, 15:
        assert lengths("resume=../student", f"max_steps={steps}") == {5} and not caplog.text
    (home / "games.sgf").write_text(WON + LONGER)
    assert lengths("resume=../student", "max_steps=20") == {5, 6}
    assert "have changed since" in caplog.text
    assert lengths("resume=../student", "max_steps=25", "records=games.sgf") == {6}


def test_a_run_that_died_before_its_first_save_finds_its_first_weights(tiny, home, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Saver, "save", lambda _: 1 / 0)
        train(*tiny, "init_from=older", "max_steps=0", "run_dir=new")
    monkeypatch.chdir("away")
    train("resume=../new")
    old, new = (hexzero.load_checkpoint(home / name).network for name in ("older", "new"))
    np.testing.assert_equal(weights_of(new), weights_of(old))
