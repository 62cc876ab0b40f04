"""`hexzero doctor --full`, rehearsed on the CPU."""

import json

import pytest

import hexzero
from hexzero.bench.stages import default_network
from hexzero.devices import fast_paths
from hexzero.devices.device import CPU
from hexzero.doctor import report as doctor
from hexzero.doctor import trial as steps
from hexzero.learning.optimizer import Optimizer
from hexzero.players.network import NetworkPlayer
from hexzero.probe.checks import Check
from hexzero.recipes import short_runs
from hexzero.recipes.composing import compose

SMALL = "experiment=hex_gpu device=cpu cores=1 model.channels=16 model.blocks=1"
STEPS = ["learning", "player", "resume", "load", "benchmark"]


@pytest.fixture
def full(cli, monkeypatch):
    """Gives the checks by name. The probe's child is left out, but says that `int8` is wrong."""
    monkeypatch.setattr(doctor, "probe", lambda *_: [Check("int8", False, "wrong")])

    def run(overrides=""):
        status, out = cli("doctor", "--full", "--json", *f"{SMALL} {overrides}".split())
        assert "int8: wrong" in status and not fast_paths.switched_off()
        return {check["name"]: check for check in json.loads(out)["checks"]}

    return run


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(short_runs, "LEARNING_STEPS", 3)
    monkeypatch.setattr(steps, "GAMES", 4)


def test_a_sound_recipe_passes_every_step_and_leaves_nothing(full, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(short_runs, "LEARNING_STEPS", 120)
    checks = full("run_dir=mine")
    assert list(checks)[-5:] == STEPS and all(checks[name]["ok"] for name in STEPS), checks
    assert not list(tmp_path.iterdir())


def test_the_recipes_own_optimiser_has_to_learn(full, brief):
    checks = full("+learner.optimizer._target_=torch.optim.SGD learner.learning_rate=1e-9")
    assert list(checks)[-1] == "learning" and not checks["learning"]["ok"]
    assert "foresees" in checks["learning"]["detail"]


def test_lucky_random_weights_do_not_pass_for_learning():
    network = default_network(compose(["model.channels=16", "model.blocks=1"])).eval()
    shipped = hexzero.load_player("pretrained", "hex", 0)
    lucky = NetworkPlayer(network, 0)
    lucky.choose_many = shipped.choose_many
    score, foresight, _ = steps.skill(lucky, hexzero.new_game(size=6))
    assert score >= steps.LEAST_SCORE and foresight < steps.LEAST_FORESIGHT / 3


def test_a_resume_that_forgets_the_optimiser_fails(brief, monkeypatch, tmp_path):
    trial = steps.Trial(compose(f"{SMALL} probe=false"), CPU, tmp_path)
    trial.learning()
    monkeypatch.setattr(Optimizer, "restore", lambda *_: None)
    ok, detail = trial.resume()
    assert not ok and detail.startswith("optimizer/")
    monkeypatch.setattr(steps, "MOST_DIFFERENCE", 1e-9)
    assert not trial.player()[0]


def test_a_step_that_gives_up_a_fast_path_fails(full, monkeypatch):
    def learning(_):
        fast_paths.give_up("triton", "no compiler")
        return True, ""

    monkeypatch.setattr(steps.Trial, "learning", learning)
    assert "without triton, which failed: no compiler" in full()["learning"]["detail"]


@pytest.mark.parametrize("game", ["hex", "quadhex", "hexo"])
def test_the_short_runs_keep_the_recipes_depth_and_optimiser(game, tmp_path):
    config = compose([f"experiment={game}_gpu", "+learner.optimizer._target_=torch.optim.Adam"])
    short = short_runs.for_learning(config, tmp_path)
    loaded = short_runs.for_load(config, tmp_path, on_cpu=False)
    assert short.model == loaded.model == config.model and short.max_minutes is None
    for key in ("optimizer", "learning_rate", "weight_decay", "losses"):
        assert getattr(short.learner, key) == getattr(config.learner, key)
    for section in ("game", "search", "selfplay", "learner"):
        assert getattr(loaded, section) == getattr(config, section)
