"""What a GPU must get right. Without one, the same tests are rehearsed in 16 bits on the CPU."""

import copy
import gc

import numpy as np
import pytest
import torch
from gpu_examples import lane_for, network_for, some_states
from release.golden import shipped

import hexzero
from hexzero.bench.stages import quick_replay
from hexzero.devices import device, fast_paths
from hexzero.devices.device import CPU
from hexzero.graphs.batch import GraphBatch
from hexzero.inference import cuda_graphs
from hexzero.inference.driving import evaluate_in
from hexzero.inference.lanes import PADDED_ON
from hexzero.kernels import torch_ops
from hexzero.learning.learner import Learner
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.examples import random_positions
from hexzero.probe.checks import GPU_PATHS, PLAIN, run_checks
from hexzero.probe.comparison import stand_in_for
from hexzero.recipes.composing import compose
from hexzero.training.callbacks import Callback
from hexzero.training.trainer import train

CUDA = torch.device("cuda")
# About three times what bf16 loses on a CPU, which a test below holds them to.
VALUE_LIMIT, KL_LIMIT, GRADIENT_LIMIT = 0.01, 3e-4, 0.3


@pytest.fixture(autouse=True)
def padded_on_the_cpu_too(monkeypatch):
    monkeypatch.setattr("hexzero.inference.lanes.PADDED_ON", {"cpu", *PADDED_ON})


@pytest.fixture
def rehearsal(monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    with fast_paths.without(["cpu_kernels", "triton"]):
        yield CPU


@pytest.fixture
def turing(monkeypatch):
    monkeypatch.setattr(device, "has_fp16", lambda _: True)
    with fast_paths.without(["cpu_kernels"]):
        yield CPU
        assert fast_paths.allowed("fp16")


@pytest.fixture
def cuda():
    with fast_paths.without([]):
        yield CUDA
        assert not fast_paths.switched_off()  # or a fallback passed the test


@pytest.fixture(params=["rehearsal", "turing", pytest.param("cuda", marks=pytest.mark.cuda)])
def gpu(request):
    return request.getfixturevalue(request.param)


def search_errors(game, where, change=lambda network: None):
    """Of a released player: the mean error of its values, and the mean KL of its policies."""
    network = load_checkpoint(shipped("0.1", game)).network
    states = random_positions(network.spec, 48)[::4]
    batch = GraphBatch.from_states(states, network.spec.encoder)
    with torch.no_grad():
        logits, scores = network(batch)
        change(network)
    given, values = map(torch.tensor, evaluate_in(lane_for(network, where), batch))
    divergences = []
    for state, start in zip(states, batch.node_ptr.tolist(), strict=False):
        moves = start + torch.tensor(state.encode(network.spec.encoder)["move_nodes"]).long()
        exact, rounded = logits[moves].double().log_softmax(0), given[moves].double().log_softmax(0)
        divergences.append((exact.exp() * (exact - rounded)).sum().item())
    return (values - scores.tanh()).abs().mean().item(), np.mean(divergences)


@pytest.mark.parametrize("game", ["hex", "quadhex", "hexo"])
def test_search_gets_the_released_players_outputs(gpu, game):
    for off in [[], ["triton"], ["cuda_graphs"]] if gpu == CUDA else [[]]:
        with fast_paths.without(off):
            value, divergence = search_errors(game, gpu)
            assert fast_paths.switched_off() & {"cuda_graphs"} <= set(off)
        assert value < VALUE_LIMIT and divergence < KL_LIMIT, off


def gradient_error(where):
    """Of the parameter that is worst in a learner's step."""
    config = compose(["game.size=7", "learner.batch_size=32", "auxiliary=[]"])
    network, replay = network_for(channels=32, blocks=2), quick_replay(config)

    def gradients(on):
        learner = Learner(copy.deepcopy(network), config.learner, on, 0)
        learner.train(replay, 0)
        return [parameter.grad.cpu() for parameter in learner.network.parameters()]

    actual = gradients(where)
    with fast_paths.without(["bf16", "fp16", "cpu_kernels"]):
        pairs = zip(actual, gradients(CPU), strict=True)
    return torch.stack([(a - b).norm() / b.norm() for a, b in pairs]).max().item()


def test_the_learner_gets_the_cpus_gradients(gpu):
    assert gradient_error(gpu) < GRADIENT_LIMIT


def test_the_limits_are_near_bf16s_error_and_catch_small_faults(rehearsal, monkeypatch):
    value, divergence = search_errors("hex", CPU)
    assert 6 * value > VALUE_LIMIT and 6 * divergence > KL_LIMIT
    assert 6 * gradient_error(CPU) > GRADIENT_LIMIT
    for fault in (
        lambda network: network.blocks[-1].second.weight[1].zero_(),
        lambda network: network.blocks[0].first.bias.zero_(),
    ):
        value, divergence = search_errors("hex", CPU, fault)
        assert value > VALUE_LIMIT or divergence > KL_LIMIT
    adjoint = torch_ops.adjoint
    monkeypatch.setattr(
        torch_ops, "adjoint", lambda w: w.mT if w.dtype == torch.bfloat16 else adjoint(w)
    )
    assert gradient_error(CPU) > GRADIENT_LIMIT


class Ends(Callback):
    """Keeps the learner's state at a start and at its end."""

    def on_start(self, trainer):
        self.first = copy.deepcopy(trainer.learner.arrays())

    def on_end(self, trainer):
        self.last = copy.deepcopy(trainer.learner.arrays())
        self.device = next(trainer.learner.network.parameters()).device.type


def test_a_run_resumes_and_moves_between_devices(gpu, tiny, tmp_path):
    before = None
    for leg, where in enumerate([gpu, gpu, CPU, gpu], 1):
        ends, place = Ends(), f"resume={tmp_path}" if before else f"run_dir={tmp_path}"
        settings = [*tiny, "deterministic=true", f"device={where}", f"max_steps={2 * leg}", place]
        status = train(compose(settings), callbacks=[ends])
        assert status.counters.step == 2 * leg and ends.device == where.type
        assert any(name.startswith("optimizer/") for name in ends.last)
        assert not np.array_equal(*(s["network/stem.weight"] for s in (ends.first, ends.last)))
        if before:
            np.testing.assert_equal(ends.first, before.last)
        before = ends


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("game", "encoder", "model"),
    [
        ("hex", "tactical", {"channels": 96}),
        ("quadhex", "plain", {"channels": 40}),
        ("hexo", "axes", {"channels": 32}),
        ("hex", "tactical", {"conv": "GINEConv"}),
    ],
)
def test_the_probe_passes(cuda, game, encoder, model):
    spec = stand_in_for(network_for(game, encoder=encoder, **model).spec)
    checks = list(run_checks(spec, cuda, [PLAIN, *GPU_PATHS]))
    assert len(checks) == 6 and all(check.ok for check in checks), checks


@pytest.mark.cuda
def test_players_come_and_go_while_another_keeps_its_results(cuda):
    batch, path = (
        GraphBatch.from_states(some_states() * 50, "tactical"),
        shipped("0.1", "hex"),
    )
    lane = lane_for(load_checkpoint(path).network, cuda)
    first, used = np.concatenate(evaluate_in(lane, batch)), []
    for _ in range(20):
        player = hexzero.load_player(str(path), simulations=8, device="cuda")
        player.choose(hexzero.new_game("hex"))
        del player
        gc.collect()
        torch.cuda.empty_cache()
        np.testing.assert_allclose(np.concatenate(evaluate_in(lane, batch)), first, atol=0.05)
        used.append((len(cuda_graphs.owner_of(lane.export.device)), torch.cuda.memory_allocated()))
    assert used[-1][0] == used[4][0] > 0 and used[-1][1] <= used[4][1] + (1 << 20)
