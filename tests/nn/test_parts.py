"""Users' own classes, and growing a network."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
import reference as ref
import torch

import hexzero
from hexzero.config.base import parse
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.checkpoint import CHECKPOINT, save_checkpoint, weights_of
from hexzero.nn.growth import grow
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec

FAULTY = """

class Wide(SumNet):
    def forward(self, batch):
        return super().forward(batch) | {"value": torch.zeros(batch.graphs, 1)}

class Pair(SumNet):
    def forward(self, batch):
        return tuple(super().forward(batch).values())

class Short(EmptyNeighbours):
    def forward(self, batch):
        return torch.zeros(batch.graphs)
"""


def mine(name, **arguments):
    return {"_target_": f"my_ideas.{name}", **arguments}


@pytest.fixture
def my_ideas(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
    source = re.search(r"`my_ideas.py`:\s*```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "my_ideas.py").write_text(source + FAULTY)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("my_ideas")
    sys.modules.pop("my_ideas", None)


def network_for(game="hex", encoder="tactical", **model):
    spec = parse(NetworkSpec, {"game": {"name": game}, "encoder": encoder, "model": model})
    network = Network(spec)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return network


def batch_for(network):
    states = list(ref.random_positions(ref.variant(network.spec.game.name), 0))[2:8]
    return GraphBatch.from_states(states, network.spec.encoder)


@pytest.mark.parametrize("block", ["normalised", "relu"])
@pytest.mark.parametrize("game", [("hex", "tactical"), ("hexo", "axes")])
@pytest.mark.parametrize(
    "more",
    [
        {"blocks": 5},
        {"channels": 48},
        {"blocks": 3, "channels": 20, "features": {"room": mine("EmptyNeighbours")}},
    ],
)
def test_a_grown_network_keeps_its_outputs_and_all_of_it_learns(block, game, more, my_ideas):
    torch.manual_seed(0)
    small = {"block": block, "blocks": 2, "channels": 16}
    source, target = network_for(*game, **small), network_for(*game, **small | more)
    target = Network(target.spec)
    grow(source, target)
    batch = batch_for(source)
    torch.testing.assert_close(target(batch), source(batch), atol=1e-4, rtol=1e-4)
    before, optimizer = weights_of(target), torch.optim.Adam(target.parameters(), 0.001)
    for _ in range(3):
        optimizer.zero_grad()
        torch.cat(target(batch)).square().mean().backward()
        optimizer.step()
    for name, weights in weights_of(target).items():
        assert (weights != before[name]).mean() > 0.3, name


@pytest.mark.parametrize("change", [{"blocks": 1}, {"channels": 16}, {"pool_every": 1}])
def test_a_network_cannot_shrink(change):
    with pytest.raises(ValueError, match=f"cannot change model.{next(iter(change))}"):
        grow(network_for(blocks=2), network_for(**{"blocks": 2} | change))


def test_init_from_inherits_the_architecture(cli, run_dir, tmp_path):
    start = f"init_from={run_dir}", "model.blocks=3", "max_steps=0", "evaluation.final_games=0"
    assert cli("train", *start, f"run_dir={tmp_path}")[0] == 0
    old, new = (hexzero.load_checkpoint(path).network for path in (run_dir, tmp_path))
    assert new.spec.model == old.spec.model.model_copy(update={"blocks": 3})
    torch.testing.assert_close(new(batch_for(old)), old(batch_for(old)))


def test_a_feature_is_a_column_that_the_network_is_told_of(my_ideas):
    network = network_for(network=mine("SumNet"), features={"room": mine("EmptyNeighbours")})
    assert network.inputs.features[-1] == "room"
    seen = []
    network.body.register_forward_pre_hook(lambda _, given: seen.append(given[0].features()))
    state = ref.played(hexzero.new_game("hex", size=3), "a1 c3")
    network(GraphBatch.from_states([state], "tactical"))
    assert sorted((6 * seen[0][:, -1]).round().tolist()) == [2, 2, 3, 3, 3, 3, 3, 3, 6]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"network": mine("Wide")}, r"gave value the shape \[6, 1\]"),
        ({"network": mine("Pair")}, "must return a dict with policy, value"),
        ({"network": mine("SumNet", depth=3)}, "do not suit my_ideas.SumNet.*depth"),
        ({"network": mine("Missing")}, "my_ideas has no Missing"),
        ({"network": {"_target_": "os.system"}}, "not a Module class"),
        ({"network": {"layers": 3}}, "needs a _target_"),
        ({"features": {"room": mine("Short")}}, "model.features.room gave the shape"),
        ({"heads": {"value": mine("OwnerHead")}}, "cannot be called value"),
    ],
)
def test_a_part_that_does_not_fit_is_named(model, cause, my_ideas):
    with pytest.raises(ValueError, match=cause):
        network = network_for(**model)
        network(batch_for(network))


@pytest.mark.parametrize(
    "model",
    [
        {"network": mine("SumNet")},
        {"features": {"room": mine("EmptyNeighbours")}},
        {"heads": {"owner": mine("OwnerHead")}},
    ],
)
def test_opening_a_checkpoint_imports_nothing(model, my_ideas, tmp_path):
    network, path = network_for(**model), tmp_path / "mine.safetensors"
    save_checkpoint(path, network.spec, weights_of(network))
    del sys.modules["my_ideas"]
    with pytest.raises(ValueError, match="--import my_ideas"):
        hexzero.load_checkpoint(path)
    assert "my_ideas" not in sys.modules
    __import__("my_ideas")
    batch = batch_for(network)
    torch.testing.assert_close(hexzero.load_checkpoint(path).network(batch), network(batch))


def test_a_checkpoint_of_another_encoder_version_is_refused(run_dir, tmp_path):
    header, weights = CHECKPOINT.read(next((run_dir / "checkpoints").glob("step-*")))
    CHECKPOINT.write(
        path := tmp_path / "later.safetensors", header | {"encoder_version": 2}, weights
    )
    with pytest.raises(ValueError, match="version 2 of the tactical encoder"):
        hexzero.load_checkpoint(path)


def turned(cell, symmetry):
    q, r = cell[::-1] if symmetry >= 6 else cell
    for _ in range(symmetry % 6):
        q, r = -r, q + r
    return q, r


def test_the_axis_network_is_the_same_under_every_symmetry():
    torch.manual_seed(0)
    network, start = (
        network_for("hexo", "long_axes", blocks=2, channels=16),
        hexzero.new_game("hexo"),
    )
    moves = ref.random_game(start, 1, 14)

    def outputs(symmetry):
        state = ref.played(start, [turned(move, symmetry) for move in moves])
        graph = state.encode("long_axes")
        logits, value = network(GraphBatch.from_states([state], "long_axes"))
        return dict(zip(graph["moves"], logits[graph["move_nodes"]].tolist(), strict=True)), value

    logits, value = outputs(0)
    assert np.std(list(logits.values())) > 0.01
    for symmetry in range(1, 12):
        expected = {turned(move, symmetry): logit for move, logit in logits.items()}
        actual, actual_value = outputs(symmetry)
        assert actual == pytest.approx(expected, abs=1e-4)
        torch.testing.assert_close(actual_value, value, atol=1e-4, rtol=0)
