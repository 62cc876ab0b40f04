"""hexzero.train(), and what a resumed or a derived run takes from where."""

import shutil
import signal
import sys

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

import hexzero
from hexzero.base.bundled import checkpoint_named
from hexzero.recipes.composing import compose
from hexzero.runs.directory import RunDirectory

CALLBACK = """
import hexzero

class Halt(hexzero.Callback):
    def __init__(self, at):
        self.at = at

    def on_step(self, trainer, metrics):
        trainer.log({"mine/step": trainer.status.counters.step})
        if trainer.status.counters.step >= self.at:
            trainer.stop()
"""


def started(path, *overrides):
    directory = RunDirectory(path, resume=False)
    directory.record_start(compose(list(overrides)), 0)
    directory.close()
    return f"resume={path}"


def test_train_returns_a_labelled_run(tiny, tmp_path):
    path = tmp_path / "my run"
    run = hexzero.train([*tiny, "max_steps=3", "evaluation.final_games=2", f"run_dir={path}"])
    assert run.run_dir == path and 0 <= run.score <= 1 and run.curves["loss/policy"][-1][0] == 3
    assert hexzero.load_checkpoint(run).training["step"] == 3
    assert hexzero.load_player(run).start.options["size"] == 4
    assert (path / "config.yaml").read_text().startswith("# game.size=4 model.channels=16")
    events = EventAccumulator(str(path / "tensorboard")).Reload()
    [content] = events.PluginTagToContent("hparams").values()
    shown = parse_session_start_info_plugin_data(content).hparams
    assert "max_steps=3" in shown["overrides"].string_value
    assert shown["learner.batch_size"].number_value == 16


def test_train_raises_on_bad_input_and_after_ctrl_c(tiny, tmp_path):
    class Interrupt(hexzero.Callback):
        def on_step(self, trainer, metrics):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(hexzero.InputError, match="nonsense"):
        hexzero.train("nonsense=1")
    with pytest.raises(KeyboardInterrupt):
        hexzero.train([*tiny, f"run_dir={tmp_path}"], callbacks=[Interrupt()], progress=False)
    assert hexzero.load_checkpoint(tmp_path).training["step"] == 1


def test_a_module_is_imported_on_the_users_word_alone(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "halting.py").write_text(CALLBACK)
    run = hexzero.train([*tiny, "+callbacks.halt={_target_:halting.Halt,at:2}", "run_dir=run"])
    assert run.counters.step == 2 and run.curves["mine/step"] == [(2, 1.5)]
    del sys.modules["halting"]
    assert "--import halting" in cli("train", "resume=run")[0] and "halting" not in sys.modules
    assert cli("--import", "halting", "train", "resume=run")[0] == 0
    del sys.modules["halting"]


def test_resuming_with_an_experiment_takes_the_keys_that_it_inherits(tmp_path):
    gpu = compose(["experiment=hexo_gpu"])
    sized = f"model.channels={gpu.model.channels}", f"model.blocks={gpu.model.blocks}"
    resume = started(tmp_path, "game=hexo", "game.max_moves=90", "saving.keep=7", *sized)
    config = compose([resume, "experiment=hexo_gpu"])
    for key in ("device", "max_minutes", "search", "learner", "replay", "curriculum"):
        assert getattr(config, key) == getattr(gpu, key), key
    assert (config.game.max_moves, config.saving.keep) == (90, 7)


def test_a_resumed_run_is_composed_for_its_own_game(tmp_path):
    config = compose([started(tmp_path, "game=hexo", "search=plain"), "search=gumbel"])
    assert config.search == compose(["game=hexo"]).search


def test_init_from_inherits_what_is_not_stated(run_dir):
    config = compose([f"init_from={run_dir}", "model.blocks=3"])
    assert (config.game.size, config.model.channels, config.model.blocks) == (4, 16, 3)
    assert compose([f"init_from={run_dir}", "game=hex"]).game.size == 11
    config = compose([f"init_from={run_dir}", "experiment=hex_gpu", "model=gine"])
    assert (config.game.size, config.model.conv, config.model.pool_every) == (11, "GINEConv", 1)
    assert config.model.channels == compose(["experiment=hex_gpu"]).model.channels


@pytest.mark.parametrize("game", ["quadhex", "hexo"])
def test_init_from_inherits_the_game_with_its_recipe(game, tmp_path):
    path = shutil.copy(checkpoint_named("pretrained", game), tmp_path)
    spec, recipe = hexzero.load_checkpoint(path).network.spec, compose([f"game={game}"])
    for overrides in [f"init_from={path}"], ["init_from=pretrained", f"game={game}"]:
        config = compose(overrides)
        assert (config.game, config.encoder, config.model) == (spec.game, spec.encoder, spec.model)
        assert config.selfplay == recipe.selfplay
