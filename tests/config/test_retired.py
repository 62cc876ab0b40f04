"""Keys and recipes that are gone: a command is told what to do, and a stored run goes on."""

import shutil

import numpy as np
import pytest
import reference as ref
from safetensors.numpy import load_file

import hexzero
from hexzero._core import Replay
from hexzero.recipes.composing import compose
from hexzero.runs.dataset import run_games
from hexzero.runs.directory import run_manifest

QUIET = "evaluation.share=0", "evaluation.final_games=0", "probe=false"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(ref.DATA / "run-v2-cheap", tmp_path / "run")


@pytest.mark.parametrize("override", ["selfplay.cheap_rate=0.5", "+selfplay.cheap_simulations=2"])
def test_a_command_that_names_a_key_is_refused(cli, run, override):
    for target in f"run_dir={run.parent / 'new'}", f"resume={run}":
        assert "is gone: cheap searches" in cli("train", target, override)[0]


# Minutes, blocks, channels, simulations, batch and window, as each recipe's file had them.
@pytest.mark.parametrize(
    ("recipe", "game", "had"),
    [
        ("hex_hour", "hex", (60, 6, 32, 24, 128, 250_000)),
        ("hex_long", "hex", (360, 8, 48, 24, 128, 500_000)),
        ("hex_targets", "hex", (5, 4, 32, 16, None, 250_000)),
        ("hexo_long", "hexo", (75, 4, 32, 24, 128, 250_000)),
        ("quadhex_long", "quadhex", (22, 6, 32, 24, 128, 250_000)),
    ],
)
def test_the_advice_on_a_recipe_gives_its_settings(recipe, game, had):
    with pytest.raises(hexzero.InputError, match=f"experiment={recipe} is gone") as refusal:
        compose([f"experiment={recipe}"])
    c = compose(str(refusal.value).partition(" give ")[2].split())
    sizes = c.model.blocks, c.model.channels, c.search.simulations, c.learner.batch_size
    assert (c.game.name, (c.max_minutes, *sizes, c.replay.max_positions)) == (game, had)


@pytest.mark.parametrize("lost", [None, "run.json"])
def test_a_run_of_cheap_searches_opens_whole_and_resumes(cli, run, caplog, lost):
    if lost:
        (run / lost).unlink()
    stored, [read] = load_file(run / "replay" / "shard-000001.safetensors"), run_games(run)
    window = Replay(hexzero.new_game("hex"), "tactical")
    window.add(read)
    assert all(np.array_equal(kept, stored[name]) for name, kept in window.to_games().items())
    assert 0 < len(hexzero.ReplayDataset(run)) <= window.positions < len(stored["moves"]) * 0.6
    assert cli("train", f"resume={run}", "max_steps=40", *QUIET)[0] == 0
    assert "without selfplay.cheap_rate" in caplog.text and "was edited" not in caplog.text
    assert (run / "checkpoints" / "step-00000040.safetensors").exists()
    assert "cheap_rate" not in run_manifest(run).config["selfplay"]


def test_its_config_yaml_may_lose_the_key_but_not_change_it(cli, run):
    text = (run / "config.yaml").read_text()
    (run / "config.yaml").write_text(text.replace("cheap_rate: 0.5", "cheap_rate: 0.7"))
    assert "selfplay.cheap_rate is gone" in cli("train", f"resume={run}", *QUIET)[0]
    (run / "config.yaml").write_text(text.replace("  cheap_rate: 0.5\n", ""))
    assert cli("train", f"resume={run}", "max_steps=31", *QUIET)[0] == 0


def test_a_run_that_revived_units_resumes_without(cli, tmp_path, caplog):
    run = shutil.copytree(ref.DATA / "run-v3", tmp_path / "run")
    assert "revive_steps is gone" in cli("train", f"resume={run}", "learner.revive_steps=9")[0]
    assert cli("train", f"resume={run}", *QUIET)[0] == 0
    assert "goes on without learner.revive_steps" in caplog.text
    config = run_manifest(run).config
    assert (config["model"]["block"], config["learner"]["activation_weight"]) == ("relu", 0.003)
