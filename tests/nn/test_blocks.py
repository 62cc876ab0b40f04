"""Blocks from outside the package: the manual's, and ones that break each assumption."""

import copy
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import reference as ref
import torch
from allocator_stand_in import Allocator
from cuda_stand_in import Cuda
from gpu_examples import direct_outputs, lane_for, lane_outputs, network_for, some_states
from torch import nn
from torch_geometric.utils import to_dense_batch

import hexzero
from hexzero.bench.stages import default_network, quick_replay
from hexzero.config.base import parse
from hexzero.config.learner import LearnerConfig
from hexzero.devices import fast_paths
from hexzero.devices.device import CPU
from hexzero.extend import DirectionConv, GraphBatch, GraphHead, pad_graphs, pool, unpad_graphs
from hexzero.learning.divergence import DivergenceGuard
from hexzero.learning.learner import Learner
from hexzero.learning.optimizer import Optimizer
from hexzero.nn import onnx
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.growth import grow
from hexzero.nn.network import Network
from hexzero.recipes.composing import compose
from hexzero.resources import memory, tracing
from hexzero.training.curves import read_curves

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()

OTHERS = """
import torch
from hexzero.extend import pool

class Plain(nn.Module):
    def __init__(self, spec, channels):
        super().__init__()
        self.up, self.down = nn.Linear(channels, 3 * channels), nn.Linear(3 * channels, channels)
        self.conv, self.gate = DirectionConv(channels, activation=False), nn.Linear(channels, 1)
        self.norm = nn.BatchNorm1d(channels)

    def forward(self, x, batch):
        x = x + self.conv(self.norm(x) * self.gate(x).sigmoid(), batch)
        return x + self.down(self.up(x).tanh())

class Bare(Plain):
    def ends(self, channels):
        return nn.Identity(), nn.Identity()

class Squashing(Plain):
    def forward(self, x, batch):
        return super().forward(x, batch).tanh()

class Stuck(Plain):
    def forward(self, x, batch):
        return x + self.down(self.up(x)).relu()

class Narrowing(Plain):
    def forward(self, x, batch):
        return x[:, 1:]

class Waiting(Plain):
    def forward(self, x, batch):
        return x + self.down(self.up(x)) * int(batch.node_ptr[1] > 0)

class Mixing(nn.Module):
    def __init__(self, spec, channels):
        super().__init__()
        self.scale = nn.Parameter(torch.zeros(channels))

    def forward(self, x, batch):
        return x + self.scale * x.mean(0)

class Unwilling(Plain):
    capturable = False

class Misdeclared(Plain):
    def hidden_matrices(self):
        return [self.up.weight.T]

class Whole(nn.Module):
    def __init__(self, spec, channels=32):
        super().__init__()
        self.stem = nn.Linear(len(spec.features), channels)
        self.hidden = nn.Linear(channels, channels)
        self.policy, self.value = nn.Linear(channels, 1), nn.Linear(2 * channels, 1)

    def forward(self, batch):
        x = self.hidden(self.stem(batch.features()).tanh())
        return {"policy": self.policy(x)[:, 0], "value": self.value(pool(x, batch))[:, 0]}
"""


@pytest.fixture(autouse=True)
def my_block(tmp_path, monkeypatch):
    source = re.search(r"`my_block.py`:\s*```python\n(.*?)```", PAGE, re.DOTALL)[1]
    (tmp_path / "my_block.py").write_text(source + OTHERS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield __import__("my_block")
    sys.modules.pop("my_block", None)


def mine(name):
    return {"_target_": f"my_block.{name}"}


def naming(name, key="block"):
    return f"model.{key}={{_target_:my_block.{name}}}"


def with_block(name, **model):
    return network_for(block=mine(name), **{"channels": 16, "blocks": 2} | model)


def mixed_states():
    return [ref.played(hexzero.new_game("hex", size=size), "a1 b2") for size in (3, 9, 5)]


def mixed_batch():
    return GraphBatch.from_states(mixed_states(), "tactical")


def test_the_manuals_block_trains_grows_resumes_plays_exports_and_is_captured(
    cli, tiny, monkeypatch
):
    commands = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
    train, deepen, export = (shlex.split(line)[1:] for line in commands)
    quick = [text for text in tiny if not text.startswith(("model.", "game."))]
    assert cli(*train, *quick, "model.channels=16", "model.blocks=2")[0] == 0
    assert read_curves("small")["loss/entropy"][-1][1] < 0
    assert cli(*deepen, *quick, "max_steps=0")[0] == 0
    small, grown = (hexzero.load_checkpoint(run).network.eval() for run in ("small", "deep"))
    assert len(grown.blocks) == 6
    signs = []
    small.blocks[1].register_forward_hook(lambda _, __, x: signs.extend(x.sign().unique().tolist()))
    torch.testing.assert_close(grown(mixed_batch()), small(mixed_batch()))
    assert {-1, 1} <= set(signs)

    assert cli("--import", "my_block", "train", "resume=deep", "max_steps=5")[0] == 0
    network = hexzero.load_checkpoint("deep").network.eval()
    assert network.blocks[5].second.weight.any() and network.blocks[5].qkv.weight.any()
    assert cli("eval", "deep", "--against", "random", "--games", 2, "--simulations", 2)[0] == 0

    assert cli(*export)[0] == 0
    expected = direct_outputs(network, mixed_states())
    feed = {name: t.numpy() for name, t in zip(onnx.INPUTS, mixed_batch().tensors(), strict=True)}
    exported = np.concatenate(onnxruntime.InferenceSession("deep.onnx").run(None, feed))
    np.testing.assert_allclose(exported, expected, atol=1e-4)

    (cuda := Cuda()).install(monkeypatch)
    with fast_paths.without(["cpu_kernels"]):
        lane = lane_for(network)
        for states in (mixed_states(), mixed_states()[::-1]):
            expected = direct_outputs(network, states)
            np.testing.assert_allclose(lane_outputs(lane, states), expected, atol=1e-4)
    assert (cuda.captures, cuda.replays, cuda.faults) == (1, 2, [])


def test_the_convolution_has_a_relu_unless_it_is_told_not_to():
    batch, linear = mixed_batch(), DirectionConv(16, activation=False)
    (usual := DirectionConv(16)).load_state_dict(linear.state_dict())
    x = torch.randn(len(batch.x), 16)
    torch.testing.assert_close(linear(-2 * x, batch), -2 * linear(x, batch))
    torch.testing.assert_close(usual(x, batch), linear(x, batch).relu())


def test_a_graph_head_reads_negative_nodes():
    batch, head = mixed_batch(), GraphHead(None, 16)
    nodes = -1 - torch.rand(len(batch.x), 16)
    torch.testing.assert_close(head(nodes, batch), head.linear(pool(nodes, batch))[:, 0])


@pytest.mark.parametrize("width", [None, 100])
def test_graphs_are_padded_as_pyg_pads_them(width):
    batch = GraphBatch(*mixed_batch().tensors(), width)
    x = torch.randn(len(batch.x), 5)
    dense, real = pad_graphs(x, batch)
    expected = to_dense_batch(x, batch.node_graph.long(), max_num_nodes=width)
    torch.testing.assert_close((dense, real), expected)
    assert torch.equal(unpad_graphs(dense, batch), x)


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("Attentive", {"blocks": 4}),
        ("Plain", {"blocks": 3}),
        ("Bare", {"blocks": 3, "channels": 24}),
    ],
)
def test_a_grown_block_keeps_the_outputs_and_learns(name, more):
    source = with_block(name)
    source(mixed_batch())  # which moves a BatchNorm's statistics
    target = Network(with_block(name, **more).spec)
    grow(source, target)
    batch = GraphBatch.from_states(some_states(), "tactical")
    torch.testing.assert_close(target.eval()(batch), source.eval()(batch), atol=1e-4, rtol=1e-4)
    before, optimizer = copy.deepcopy(target), torch.optim.Adam(target.parameters(), 0.001)
    for _ in range(3):
        optimizer.zero_grad()
        torch.cat(target(batch)).square().mean().backward()
        optimizer.step()
    for name, weights in target.named_parameters():
        assert (weights != before.get_parameter(name)).float().mean() > 0.3, name


@pytest.mark.parametrize(
    ("name", "more", "cause"),
    [
        ("Plain", {"channels": 32}, "would change by .*channels cannot grow .* LayerNorm"),
        ("Squashing", {"blocks": 3}, "a new Squashing does not start as an identity"),
        ("Stuck", {"blocks": 3}, "a new Stuck does not start as an identity that can learn"),
        ("Plain", {"block": mine("Bare")}, "cannot change model.block"),
    ],
)
def test_growth_that_would_not_work_is_refused(name, more, cause):
    source = with_block(name)
    target = network_for(**source.spec.model.model_dump() | more)
    with pytest.raises(ValueError, match=cause):
        grow(source, target)


@pytest.mark.parametrize(
    ("name", "obstacle", "learns_padded"),
    [
        ("Attentive", None, True),
        ("Plain", None, False),  # in training, its BatchNorm would count the padding
        ("Waiting", "its steps depend on the data", True),
        ("Mixing", "depends on the other graphs", False),
        ("Unwilling", "Unwilling is not capturable", False),
    ],
)
def test_a_trial_finds_what_may_be_padded_and_captured(name, obstacle, learns_padded, caplog):
    network = Network(with_block(name).spec)
    before, chance = weights_of(network), torch.get_rng_state()
    assert (network.capturable, network.learns_padded) == (not obstacle, learns_padded)
    assert obstacle in caplog.text if obstacle else not caplog.text
    np.testing.assert_equal(weights_of(network), before)
    assert torch.equal(torch.get_rng_state(), chance)


def learner_for(network, **settings):
    return Learner(copy.deepcopy(network), parse(LearnerConfig, settings), CPU, 0)


@pytest.fixture(scope="module")
def replay():
    return quick_replay(compose(["game.size=5"]))


def test_padding_changes_no_gradient_of_attention(replay):
    plain, padded = (learner_for(with_block("Attentive"), batch_size=6) for _ in range(2))
    padded.pads, seen = True, []
    padded.network.blocks[1].register_forward_hook(lambda _, given, __: seen.append(given[1]))
    assert padded.train(replay, 0) == pytest.approx(plain.train(replay, 0), rel=1e-4)
    assert seen[-1].graphs > 6 and seen[-1].width >= 25
    for ours, theirs in zip(padded.network.parameters(), plain.network.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (
            {"block": mine("Plain"), "blocks": 1},
            {"blocks.0.up", "blocks.0.down", "blocks.0.conv", "value.0"},
        ),
        ({"network": mine("Whole")}, {"body.hidden"}),
    ],
)
def test_hidden_matrices_move_as_under_torchs_muon(model, expected):
    network = network_for(**model)
    optimizer = Optimizer(network, LearnerConfig(weight_decay=0.5))
    names = {key.removesuffix(".weight/muon") for key in optimizer.arrays()}
    assert names == expected
    ours = [network.get_parameter(f"{name}.weight") for name in names]
    start = [weight.detach().flatten(0, -2).clone() for weight in ours]
    theirs = [nn.Parameter(weight.clone()) for weight in start]
    muon = torch.optim.Muon(theirs, 0.1, 0.5, 0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(2):
        for own, other in zip(ours, theirs, strict=True):
            own.grad = torch.randn_like(own)
            other.grad = own.grad.flatten(0, -2)
        optimizer.step(0.1)
        muon.step()
    for own, other, first in zip(ours, theirs, start, strict=True):
        assert (own.flatten(0, -2) - other).norm() < 0.05 * (other - first).norm()  # theirs is bf16


def test_a_save_from_when_adamw_trained_a_users_matrices_resumes(my_block, replay, monkeypatch):
    network = network_for(network=mine("Whole"))
    with monkeypatch.context() as patch:
        patch.setattr(my_block.Whole, "hidden_matrices", lambda _: [], raising=False)
        (old := learner_for(network, batch_size=4)).train(replay, 0)
    saved = old.arrays()
    assert "optimizer/body.hidden.weight/exp_avg" in saved
    (new := learner_for(network, batch_size=4)).restore(saved)
    key = "optimizer/body.stem.weight/exp_avg"
    np.testing.assert_equal(new.arrays()[key], saved[key])
    assert "learner/weight_norm" in new.train(replay, 1)
    assert new.arrays()["optimizer/body.hidden.weight/muon"].any()


def test_a_users_weights_may_start_at_zero_but_not_explode(replay):
    network = network_for(network=mine("Whole"))
    with torch.no_grad():
        torch._foreach_mul_(list(network.parameters()), 1e-4)
    learner = learner_for(network, batch_size=4, warmup_steps=0)
    guard = DivergenceGuard(0.006, least_norm=learner.least_norm)
    for step in range(10):
        guard.watch(step, learner.train(replay, step))
    assert guard.trusted()
    learner.network.body.stem.weight.data.normal_(0, 100)  # which tanh hides from the losses
    with pytest.raises(RuntimeError, match="the weights had grown"):
        for step in range(10, 14):
            guard.watch(step, learner.train(replay, step))


def test_statistics_are_averaged_and_a_bad_batch_leaves_none(replay):
    learner = learner_for(with_block("Plain"), batch_size=4, average_steps=4)
    norm, averaged = learner.network.blocks[0].norm, learner.average.blocks[0].norm
    spoilers = [torch.nan, 0]
    norm.register_forward_pre_hook(lambda _, given: given[0] + spoilers.pop(0))
    learner.train(replay, 100)
    assert norm.running_mean.any() and norm.num_batches_tracked == averaged.num_batches_tracked == 1
    torch.testing.assert_close(averaged.running_mean, norm.running_mean / 4)


def test_a_worker_plays_with_a_batch_norm_and_the_run_resumes(cli, tiny):
    settings = [text for text in tiny if not text.startswith(("model.pool", "cores"))]
    apart = "cores=2", "selfplay.workers=1", "selfplay.trainer_plays=false"
    assert cli("train", *settings, *apart, naming("Plain"), "max_steps=3", "run_dir=run")[0] == 0
    assert cli("train", "resume=run", "max_steps=5", "selfplay.workers=0")[0] == 0
    assert hexzero.load_checkpoint("run").network.blocks[0].norm.num_batches_tracked == 5


@pytest.mark.parametrize(
    "part", [naming("Attentive"), naming("Plain"), naming("Whole", "network"), "model=gatv2"]
)
def test_the_memory_estimate_holds_a_whole_step(part):
    config = compose([part, "game.size=9", "curriculum=[]", "learner.batch_size=16"])
    network, allocator = default_network(config), Allocator(scale=1024)
    learner = Learner(network, config.learner, CPU, 0)
    samples = learner._draw(quick_replay(config), 0)
    with fast_paths.without(["cpu_kernels"]), allocator:
        learner._backward(samples, 1)
    estimate = 1024 * memory.batch_bytes(config, CPU, len(samples.batch.x) / 16)
    assert allocator.peak < estimate < 1.6 * allocator.peak
    weights = sum(array.nbytes for array in weights_of(network).values())
    assert weights <= tracing.weight_bytes(network.spec) < 1.2 * weights


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ([naming("Whole", "network"), "model.channels=64"], "model.channels=64 cannot apply"),
        ([naming("Whole", "network"), "model.blocks=2"], "model.network replaces"),
        ([naming("Whole", "network"), "model=gine"], "model.conv=GINEConv cannot apply"),
        ([naming("Whole", "network"), naming("Plain")], "block or network"),
        ([naming("Whole", "network"), "learner.activation_weight=0.1"], "activation_weight=0.1"),
        ([naming("Plain"), "model.pool_every=3"], "Plain takes no `pooled`"),
        ([naming("Plain"), "learner.activation_weight=0.1"], "it is for model.block=relu"),
        ([naming("Plain"), "model=gatv2"], "conv is the layer of block=relu"),
        (["model.block=nonsense"], "model.block=nonsense: choose normalised"),
        (["model.block={heads:2}"], "model.block: needs a _target_"),
        ([naming("Narrowing")], "model.block must return the new x"),
        ([naming("Misdeclared")], "hidden_matrices must give parameters"),
    ],
)
def test_what_cannot_apply_is_refused(overrides, cause, cli):
    assert cause in cli("train", *overrides, "probe=false", "max_steps=0", "run_dir=run")[0]


def test_defaults_and_what_a_run_has_stored_are_not_refused(cli, tiny):
    config = compose([naming("Plain"), "model.pool_every=0", "learner.activation_weight=0.003"])
    assert config.learner.activation_weight == 0
    passed_on = "model.network={_target_:my_block.Whole,channels:${model.channels}}"
    settings = [text for text in tiny if not text.startswith("model.")]
    sized = passed_on, "model.channels=8", "model.blocks=4"
    assert cli("train", *settings, *sized, "max_steps=1", "run_dir=run")[0] == 0
    assert cli("train", "resume=run", "model.channels=8", "max_steps=2")[0] == 0


def test_a_resumed_run_cannot_change_its_block(cli, run_dir):
    assert "cannot change model.block" in cli("train", f"resume={run_dir}", naming("Plain"))[0]
