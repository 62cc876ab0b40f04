import json
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hexzero
from hexzero.nn.checkpoint import load_checkpoint, run_checkpoints
from hexzero.recipes.composing import compose
from hexzero.resources.cores import plan_resources
from hexzero.training.trainer import train


@pytest.mark.parametrize(
    ("game", "steps", "before", "after"),
    [
        # With seed 0, the random weights happen to follow the path features.
        (["game.size=5", "seed=1"], 250, 0.15, 0.5),
        (["game=quadhex", "game.size=6"], 250, 0.15, 0.5),
        (["game=hexo", "game.placement_radius=1", "game.max_moves=40"], 400, 0.15, 0.35),
    ],
    ids=["hex", "quadhex", "hexo"],
)
def test_the_network_learns(game, steps, before, after, tmp_path):
    """The raw policy plays, so neither search nor tactics can pass for learning."""
    small = [
        "model.channels=16",
        "model.blocks=2",
        "learner.batch_size=32",
        "replay.min_positions=200",
    ]
    quiet = ["evaluation.share=0", "evaluation.final_games=0", "deterministic=true", "device=cpu"]
    train(
        compose(
            [*game, *small, *quiet, f"max_steps={steps}", "max_minutes=null", f"run_dir={tmp_path}"]
        )
    )
    scores = []
    for path in (run_checkpoints(tmp_path)[0], tmp_path):
        player = hexzero.load_player(path, simulations=0)
        scores.append(
            hexzero.play_match(player, hexzero.load_player("heuristic"), player.start).score
        )
    assert scores[0] < before and scores[1] > after
    # HeXO's score above can come from draws, so it must also have learned to win.
    assert hexzero.play_match(player, hexzero.load_player("random"), player.start).score > 0.95


def test_tensorboard_reads_the_curves_pictures_and_config(run_dir):
    events = EventAccumulator(str(run_dir / "tensorboard")).Reload()
    assert set(events.Tags()["scalars"]) >= {
        *("loss/policy", "loss/value", "policy/entropy", "policy/target_entropy", "value/accuracy"),
        *("games/length", "games/first_player_wins", "games/draws", "throughput/evaluations_per_s"),
        *("heuristic/score", "heuristic/score_low", "elo/rating", "solved/7x7", "final/score"),
    }
    assert events.Images("policy")[0].encoded_image_string.startswith(b"\x89PNG")
    assert b"size: 4" in events.Tensors("config/text_summary")[0].tensor_proto.string_val[0]
    [start] = json.loads((run_dir / "run.json").read_text())["starts"]
    assert start["versions"]["torch"] == torch.__version__ and "commit" in start


@pytest.mark.parametrize(
    "extra",
    [[], ["selfplay.workers=1", "selfplay.trainer_plays=false"], ["encoder=plain", "search=plain"]],
)
def test_training_keeps_to_its_ratio_of_fresh_data(tiny, tmp_path, extra):
    counters = train(
        compose([*tiny, *extra, "max_steps=20", "learner.reuse=2", f"run_dir={tmp_path}"])
    ).counters
    assert counters.step == 20 and counters.samples == 320 <= 2 * counters.positions


def test_a_curriculum_changes_the_games_that_are_played(tiny, tmp_path):
    from hexzero.runs.replay import SHARD

    stages = "curriculum=[{until_step: 5, games: [{size: 3}, {size: 5}]}]"
    train(compose([*tiny, stages, "deterministic=true", "max_steps=30", f"run_dir={tmp_path}"]))
    [shard] = (tmp_path / "replay").iterdir()
    sizes = SHARD.read(shard)[1]["rules"][::3].tolist()
    assert set(sizes[:8]) == {3, 5} and set(sizes[-8:]) == {4}


@pytest.mark.cuda
@pytest.mark.parametrize("game", ["hex", "hexo_small"])
def test_training_on_a_gpu(game, tmp_path):
    settings = [
        f"game={game}",
        "device=cuda",
        "max_steps=20",
        "selfplay.games=256",
        "evaluation.final_games=8",
    ]
    status = train(compose([*settings, f"run_dir={tmp_path}"]))
    assert status.counters.step == 20 and status.final_match.score is not None


def test_a_gpu_gets_one_many_threaded_worker():
    plan = plan_resources(compose(["experiment=hex_gpu", "cores=16"]), torch.device("cuda"))
    assert (plan.workers, plan.worker_threads, plan.learner_threads, plan.trainer_plays) == (
        1,
        14,
        1,
        False,
    )
    plan = plan_resources(compose(["cores=2"]), torch.device("cpu"))
    assert (plan.workers, plan.worker_threads, plan.learner_threads, plan.trainer_plays) == (
        1,
        1,
        1,
        True,
    )


def test_init_from_carries_weights_to_another_size(cli, tiny, run_dir, tmp_path):
    start = *tiny, f"init_from={run_dir}", "max_steps=0", f"run_dir={tmp_path}"
    assert "model.channels (16 to 8)" in cli("train", *start, "model.channels=8")[0]
    assert cli("train", *start, "game.size=6")[0] == 0
    torch.testing.assert_close(
        *(load_checkpoint(path)[0].state_dict() for path in (run_dir, tmp_path))
    )


def test_an_existing_directory_is_never_overwritten(cli, tiny, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "never overwritten" in cli("train", *tiny, f"run_dir={tmp_path}")[0]
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_hydras_own_flags(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine" / "experiment").mkdir(parents=True)
    (tmp_path / "mine" / "experiment" / "own.yaml").write_text("# @package _global_\nseed: 77\n")
    assert "seed: 77" in cli("train", "--config-dir", "mine", "experiment=own", "--cfg", "job")[1]
    assert cli("train", "--multirun", *tiny, "max_steps=1", "seed=1,2")[0] == 0
    seeds = [
        json.loads(path.read_text())["config"]["seed"] for path in Path("runs").rglob("run.json")
    ]
    assert sorted(seeds) == [1, 2]
