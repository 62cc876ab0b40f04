"""One recipe on every device: its defaults, its budgets, its stages and its end."""

import logging
import re
from contextlib import closing

import pytest
from torch import nn

import hexzero
from hexzero.extend import Schedule, pool
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose


class Watch(hexzero.Callback):
    def __init__(self):
        self.rates, self.sizes = [], []

    def on_step(self, trainer, metrics):
        self.rates.append(metrics["learner/learning_rate"])

    def on_games(self, trainer, games):
        self.sizes += games["rules"][::3].tolist()


def watched(*overrides):
    watch = Watch()
    return hexzero.train(overrides, callbacks=[watch], progress=False), watch


@pytest.mark.parametrize(
    "budget",
    [
        ["max_steps=1"],
        ["max_steps=12", "learner.batch_size=256"],
        ["max_positions=1500"],
        ["max_steps=60", "selfplay.workers=1", "selfplay.trainer_plays=false"],
    ],
)
def test_any_budget_reaches_the_game_that_is_scored(tiny, tmp_path, budget):
    run, watch = watched(*tiny, "game.size=8", *budget, f"run_dir={tmp_path}")
    assert 8 in watch.sizes and run.curves["playing/own_game"][-1][1] > 0
    assert {} in run.starts and 5 < run.curves["playing/size"][-1][1] <= 8


def test_a_run_that_never_played_its_game_says_so(tiny, tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        run, watch = watched(
            *tiny, "curriculum=[{games:[{size:3}]}]", "max_steps=2", f"run_dir={tmp_path}"
        )
    assert set(watch.sizes) == {3} and run.starts == [{"size": 3}]
    assert "no game of Hex 4x4 was finished" in caplog.text


def test_the_progress_line_shows_the_game_and_the_age_of_the_rating(tmp_path, capsys):
    from hexzero.training.budget import Counters
    from hexzero.training.progress import Display
    from hexzero.training.status import Status

    counters = Counters(step=1500, measured_step=300)
    status = Status(tmp_path, counters, latest={"elo/rating": 12.0}, starts=[{"size": 7}])
    with closing(Display(compose([]), [])) as display:
        display.show(status)
    assert re.search(r"playing 7x7 .*Elo \+12 \(1,200 steps ago\)", capsys.readouterr().out)


def test_a_run_cools_at_its_end_and_can_be_extended(tiny, tmp_path):
    flat = "learner.warmup_steps=0", f"learner.decay_steps={10**12}", "learner.learning_rate=0.001"
    run, watch = watched(
        *tiny, *flat, "learner.cooldown=0.5", "max_steps=10", f"run_dir={tmp_path}"
    )
    shares = [1] * 6 + [0.82, 0.64, 0.46, 0.28]
    assert watch.rates == pytest.approx([0.001 * share for share in shares])
    assert run.curves["learner/learning_rate"][-1] == (10, pytest.approx(0.00028))
    _, watch = watched(f"resume={tmp_path}", "max_steps=40")
    assert watch.rates[:11] == pytest.approx([0.001] * 11) and watch.rates[-1] < 0.0002


def test_a_schedule_sees_the_budget_and_is_not_cooled(tiny, tmp_path, monkeypatch):
    class Falling(Schedule):
        def __call__(self, step):
            return 1 - self.spent

    monkeypatch.setattr("__main__.Falling", Falling, raising=False)
    own = *tiny, "learner.schedule={_target_:__main__.Falling}", "learner.learning_rate=0.001"
    _, watch = watched(*own, "max_steps=10", "max_minutes=null", f"run_dir={tmp_path}")
    assert watch.rates == pytest.approx([0.0001 * n for n in range(10, 0, -1)])
    with pytest.raises(hexzero.InputError, match="cooldown"):
        compose([*own, "learner.cooldown=0.2"])


@pytest.mark.parametrize("machine", [[], ["selfplay.workers=1", "selfplay.trainer_plays=false"]])
def test_positions_buy_the_same_steps_on_any_machine(tiny, tmp_path, machine):
    run, _ = watched(*tiny, *machine, "learner.reuse=2", "max_positions=200", f"run_dir={tmp_path}")
    notes = hexzero.load_checkpoint(run).training
    assert notes["step"] == 25 and notes["positions"] == run.counters.positions >= 200
    assert notes["evaluations"] > notes["positions"]
    assert notes["core_seconds"] == pytest.approx(60 * notes["minutes"] * (1 + bool(machine)))


def test_positions_lift_the_clock_unless_it_is_given_beside_them(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment" / "one.yaml").write_text("max_positions: 9\n")
    (tmp_path / "experiment" / "both.yaml").write_text("max_positions: 9\nmax_minutes: 2\n")
    for overrides, minutes in {
        "max_positions=9": None,
        "max_positions=9 experiment=hex_laptop": None,
        "max_positions=9 max_minutes=5": 5,
        "experiment=one": None,
        "experiment=both": 2,
    }.items():
        assert compose(overrides, tmp_path).max_minutes == minutes, overrides


def test_defaults_give_way_to_a_network_that_they_do_not_suit(tiny, tmp_path, monkeypatch):
    class Bare(nn.Module):
        def __init__(self, spec):
            super().__init__()
            self.layer = nn.Linear(len(spec.features), 1)

        def forward(self, batch):
            x = self.layer(batch.features())
            return {"policy": x[:, 0], "value": pool(x.relu(), batch)[:, 0]}

    monkeypatch.setattr("__main__.Bare", Bare, raising=False)
    with pytest.raises(hexzero.InputError, match=r"give model.channels=32 model.blocks=4$"):
        compose(["experiment=hex_gpu", "model.network={_target_:__main__.Bare}"])
    tiny = [text for text in tiny if not text.startswith("model.")]
    own = *tiny, "model.network={_target_:__main__.Bare}", "max_steps=2", f"run_dir={tmp_path}"
    with pytest.raises(hexzero.InputError, match="heads"):
        watched(*own, "auxiliary=[reply]")
    assert watched(*own)[0].counters.step == 2


@pytest.mark.parametrize(
    ("overrides", "block"),
    [
        *((f"game={game}", "normalised") for game in ("hex", "quadhex", "hexo")),
        ("model.block=relu", "relu"),
        ("model=gatv2", "relu"),
        ("model.conv=SAGEConv", "relu"),
        ("init_from=pretrained:0.2 model=direction", "relu"),
    ],
)
def test_only_the_relu_block_gets_repairs(overrides, block):
    config = compose(overrides)
    assert config.model.block == block
    assert bool(config.learner.activation_weight) == (block == "relu")
    assert bool(Network(NetworkSpec.of(config)).slow_weights()) == (block == "relu")
