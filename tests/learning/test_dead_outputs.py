"""A value or a policy that no longer depends on the position is reported, and nothing else is."""

import pytest
import reference as ref
import torch
from torch import nn

import hexzero
from hexzero.extend import pool


class Small(nn.Module):
    """Its outputs start at 0. The one named by `dies` fades after `after` steps, for `lasts`."""

    def __init__(self, spec, dies=None, after=0, lasts=10**6, to=0.0):
        super().__init__()
        self.dies, self.steps, self.to = dies, range(after, after + lasts), to
        self.stem = nn.Linear(len(spec.features), 8)
        self.policy, self.value = nn.Linear(8, 1), nn.Linear(16, 1)
        for head in self.policy, self.value:
            nn.init.zeros_(head.weight)
        self.register_buffer("step", torch.zeros(()))

    def forward(self, batch):
        self.step += torch.is_grad_enabled()
        x = self.stem(batch.features()).relu()
        outputs = {"policy": self.policy(x)[:, 0], "value": self.value(pool(x, batch))[:, 0]}
        if self.dies and int(self.step) in self.steps:
            outputs[self.dies] = self.to * outputs[self.dies] + 0.1
        return outputs


class Saving(hexzero.Callback):
    def on_step(self, trainer, metrics):
        if trainer.status.counters.step in (58, 70, 120):
            trainer.save()


class Killing(hexzero.Callback):
    def on_step(self, trainer, metrics):
        if trainer.status.counters.step == 55:  # the value's hidden units are off for good
            trainer.learner.network.value[0].weight.data.zero_()
            trainer.learner.network.value[0].bias.data.fill_(-1)


@pytest.fixture
def train(cli, tiny, tmp_path):
    def run(steps, *overrides, **small):
        arguments = "".join(f",{key}:{value}" for key, value in small.items())
        own = [f"model.network={{_target_:{__name__}.Small{arguments}}}"] * bool(small)
        hexo = any(text.startswith("game=hexo") for text in overrides)
        unsuited = ("game.",) * hexo + ("model.",) * bool(small)
        settings = [text for text in tiny if not text.startswith(unsuited)]
        start = (
            "deterministic=true",
            "learner.reuse=20",
            f"max_steps={steps}",
            f"run_dir={tmp_path / 'run'}",
        )
        return str(cli("train", *settings, *start, *own, *overrides)[0])

    return run


def saved_step(tmp_path):
    return hexzero.load_checkpoint(tmp_path / "run").training["step"]


def test_hexo_from_records_at_too_high_a_rate(train, tmp_path):
    (tmp_path / "games").mkdir()
    start = hexzero.new_game("hexo", win_length=4, placement_radius=2)
    for seed in range(30):
        game = hexzero.Record(start, ref.random_game(start, seed))
        hexzero.write_record(game, tmp_path / "games" / f"{seed}.htttx")
    settings = "game=hexo", f"records={tmp_path / 'games'}", "learner.learning_rate=0.06"
    message = train(400, *settings, "model.channels=32", "model.blocks=2", "model.pool_every=2")
    assert "learner.learning_rate well below 0.06" in message


def test_a_torch_geometric_network(train):
    killing = f"+callbacks.killing._target_={__name__}.Killing"
    assert "the value is dead" in train(60, "model.conv=GCNConv", killing)


@pytest.mark.parametrize(("output", "to"), [("value", 0), ("policy", 0), ("value", 0.0003)])
def test_a_users_network_is_stopped_and_its_last_good_save_kept(train, tmp_path, output, to):
    saving = f"+callbacks.saving._target_={__name__}.Saving"
    message = train(1000, saving, dies=output, after=60, to=to)
    assert f"the {output} is dead" in message and "at step 200" in message
    assert saved_step(tmp_path) == 58


def test_a_death_just_before_the_end(train):
    assert "the value is dead" in train(60, dies="value", after=55)


@pytest.mark.parametrize(
    ("overrides", "small"),
    [
        (["learner.warmup_steps=1000000"], {"dies": "null"}),
        (["learner.value_weight=0"], {"dies": "value"}),
        (["game.size=2", "learner.batch_size=1"], {}),
        (["game=hexo", "game.placement_radius=1", "game.max_moves=2"], {}),
        (["game=hexo", "game.placement_radius=1", "game.max_moves=8"], {"dies": "value"}),
    ],
    ids=["slow start", "no value wanted", "2x2", "one position", "all drawn"],
)
def test_no_false_alarm(train, tmp_path, overrides, small):
    assert train(60, *overrides, **small) == "0" and saved_step(tmp_path) == 60


def test_a_value_may_come_back(train):
    assert train(150, dies="value", after=40, lasts=65) == "0"


def test_a_constant_in_the_first_steps_is_no_fault(train):
    assert train(20, dies="value") == "0"
