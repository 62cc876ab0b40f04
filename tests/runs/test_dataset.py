"""Taking a run's positions out."""

import io
import shutil
import tracemalloc

import numpy as np
import pytest
import reference as ref

import hexzero
from hexzero.runs.dataset import run_games
from hexzero.runs.directory import numbered
from hexzero.runs.replay import SHARD

QUIET = "evaluation.share=0", "evaluation.final_games=0"


class Window(hexzero.Callback):
    def on_step(self, trainer, metrics):
        if trainer.status.counters.step % 20 == 0:
            trainer.save()

    def on_end(self, trainer):
        self.games = trainer.replay.window.to_games()


@pytest.fixture(scope="module")
def windowed(run_dir, tmp_path_factory):
    """A run whose window spans three shards or more, and the games that were in it at the end."""
    run, window = shutil.copytree(run_dir, tmp_path_factory.mktemp("windowed") / "run"), Window()
    settings = f"resume={run}", "max_steps=100", "replay.share=1", "replay.max_positions=330"
    hexzero.train([*settings, *QUIET], callbacks=[window], progress=False)
    return run, window.games


def test_a_dataset_holds_the_window_and_no_more(cli, windowed, tmp_path):
    (run, games), out = windowed, tmp_path / "positions.npz"
    targets = "--target", "ownership", "--target", "outcome"
    assert cli("dataset", run, out, "--encoder", "plain", *targets)[0] == 0
    data, expected = np.load(out), []
    moves = zip(games["moves"], games["values"], games["policy_sizes"], strict=True)
    for length in games["lengths"]:
        state = hexzero.new_game("hex", size=4)
        for move, value, taught in (next(moves) for _ in range(length)):
            expected += [(state.encode("plain"), value)] * bool(taught)
            state.play(ref.name(move % 4, move // 4))
    assert data["value"].tolist() == [value for _, value in expected]
    for name in ("x", "neighbors"):
        np.testing.assert_array_equal(data[name], np.concatenate([g[name] for g, _ in expected]))
    np.testing.assert_allclose(data["policy"].reshape(-1, 16).sum(1), 1, atol=1e-5)
    assert (np.isnan(data["ownership"]) == ~data["legal"]).all()
    assert data["nodes"].tolist() == [16] * len(expected) == [16] * len(data["outcome"])
    assert len(data["features"]) == data["x"].shape[1]

    graphs = hexzero.ReplayDataset(run, "plain")
    first, last = graphs[0], graphs[-1]
    assert len(graphs) == len(expected) and last.validate()
    np.testing.assert_array_equal([first.x, last.x], [expected[0][0]["x"], expected[-1][0]["x"]])
    assert "no target 'score'" in cli("dataset", run, tmp_path / "b.npz", "--target", "score")[0]


def test_a_damaged_shard_costs_a_warning_and_its_own_games(cli, windowed, tmp_path, caplog):
    run = shutil.copytree(windowed[0], tmp_path / "run")
    whole, shards = windowed[1]["values"][windowed[1]["policy_sizes"] > 0], len(run_games(run))
    newest = list(numbered(run / "replay", "shard").values())[-1]
    lost = np.count_nonzero(SHARD.read(newest)[1]["policy_sizes"])
    newest.write_bytes(newest.read_bytes()[:-9])
    assert cli("dataset", run, tmp_path / "out.npz")[0] == 0 and newest.name in caplog.text
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["value"], whole[:-lost])
    assert len(hexzero.ReplayDataset(run)) == len(whole) - lost
    assert len(run_games(run)) == shards - 1


def test_writing_shows_progress_and_holds_little_of_the_data(cli, tiny, tmp_path, monkeypatch):
    start = hexzero.new_game("hex", size=19)
    moves = ref.random_game(start, 0)
    hexzero.write_record(hexzero.Record(start, moves), game := tmp_path / "game.sgf")
    settings = f"records={game}", "replay.min_positions=2000", "max_steps=1"
    run = hexzero.train([*tiny, *settings, f"run_dir={tmp_path / 'run'}"], progress=False)
    monkeypatch.setattr("hexzero.cli.output.SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr("sys.stderr", said := io.StringIO())
    tracemalloc.start()  # it sees NumPy's arrays, and bytes
    try:
        assert cli("dataset", run.run_dir, tmp_path / "out.npz")[0] == 0
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    with np.load(tmp_path / "out.npz") as data:
        assert peak < sum(array.nbytes for array in data.values()) / 8
        count = len(data["value"])
    lines = said.getvalue().splitlines()
    assert len(lines) > 10 and lines[-1].endswith(f"{count} of {count} positions")


@pytest.mark.parametrize("command", ["dataset", "export"])
def test_a_file_is_replaced_only_when_asked_and_never_one_of_the_runs(
    cli, run_dir, tmp_path, command
):
    run, out = shutil.copytree(run_dir, tmp_path / "run"), tmp_path / "out"
    out.write_text("mine")
    assert "--force" in cli(command, run, out)[0] and out.read_text() == "mine"
    for own in run / "run.json", run / "checkpoints" / "step-00000030.safetensors":
        assert "own input" in cli(command, run, own, "--force")[0]
    if command == "dataset":  # ONNX is slow to write
        assert cli(command, run, out, "--force")[0] == 0 and "policy" in np.load(out)
