"""The whole-network and whole-trunk CPU paths against plain torch in float64, in every set."""

import copy
import platform
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import reference as ref
import torch
from gpu_examples import lane_for, lane_outputs

import hexzero
from hexzero import _core
from hexzero.config.base import parse
from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.driving import evaluate_in
from hexzero.kernels import cpu_blocks, cpu_ops
from hexzero.kernels.cpu_ops import TOLERANCE
from hexzero.nn.heads import NodeHead
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec

WITHOUT = {8: [], 16: ["int8"], 32: ["fixed_point"]}


@pytest.fixture(params=_core.kernel_names())
def every_set(request):
    _core.use_kernels(request.param)
    yield
    _core.use_kernels(_core.kernel_names()[0])


def network_for(game="hexo", encoder="tactical", **model):
    torch.manual_seed(0)
    spec = {"game": {"name": game}, "encoder": encoder, "model": {"blocks": 2} | model}
    network = Network(parse(NetworkSpec, spec))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.03 * torch.randn_like(parameter)
    return network


def ragged_states(game="hexo"):
    if game == "hexo":
        return list(ref.random_positions(ref.variant("hexo-full"), 0))[1:14:4]
    return [ref.played(hexzero.new_game(game, size=size), "b2") for size in (6, 8, 14)]


def exact(network, batch):
    """float64 has no native kernel, so this is torch's own gather, product and scatter."""
    wide = GraphBatch(batch.features().double(), *batch.tensors()[1:])
    logits, scores = copy.deepcopy(network).double()(wide)
    return logits.detach().numpy(), scores.tanh().detach().numpy()


def error(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def evaluate(network, batch):
    return evaluate_in(lane_for(network), batch)


@pytest.mark.usefixtures("every_set")
@pytest.mark.parametrize(
    ("game", "encoder", "channels"),
    [("hex", "tactical", 32), ("quadhex", "tactical", 16), ("hexo", "tactical", 48),
     ("hex", "plain", 80), ("hexo", "plain", 16), ("hexo", "axes", 16)],
)  # fmt: skip
def test_the_packed_network_is_the_network(game, encoder, channels):
    network = network_for(game, encoder, channels=channels)
    batch = GraphBatch.from_states(ragged_states(game), encoder)
    logits, values = exact(network, batch)
    for bits, paths in WITHOUT.items():
        with fast_paths.without(paths):
            used, outputs = lane_for(network).export.packed.bits, evaluate(network, batch)
        assert used == bits or (used == 32 and _core.kernel_name() in ("portable", "neon"))
        assert TOLERANCE[used] / 200 < error(outputs[0], logits) < TOLERANCE[used]
        np.testing.assert_allclose(outputs[1], values, atol=TOLERANCE[used] / 2)


def test_a_graphs_bits_depend_on_neither_its_batch_nor_the_threads():
    network, states = network_for(), ragged_states()
    with mock.patch.object(torch, "get_num_threads", lambda: 3):
        together = evaluate(network, GraphBatch.from_states(states, "tactical"))
    alone = [evaluate(network, GraphBatch.from_states([state], "tactical")) for state in states]
    for whole, parts in zip(together, zip(*alone, strict=True), strict=True):
        np.testing.assert_array_equal(whole, np.concatenate(parts))


def test_the_shipped_player_loses_little_to_the_fewest_bits():
    player = hexzero.load_player("pretrained", game="hex", simulations=0)
    states = [ref.played(player.start.copy(), "c3")]
    for _ in range(15):
        states.append(ref.played(states[-1].copy(), player.choose(states[-1])))
    batch = GraphBatch.from_states(states, "tactical")
    results = exact(player.network, batch), evaluate(player.network, batch)
    empty = batch.x[:, player.network.inputs.column("empty")].view(len(states), -1) > 0
    p, q = (torch.tensor(r[0]).view_as(empty).where(empty, -1e4).log_softmax(1) for r in results)
    assert (p.exp() * (p - q)).sum(1).mean() < 2e-3
    np.testing.assert_allclose(results[1][1], results[0][1], atol=0.05)


def through_blocks(blocks, x, batch, run):
    x = x.clone().requires_grad_()
    out = run(blocks, x, batch)
    weights = torch.randn(out.shape, generator=torch.Generator().manual_seed(1)).to(out.dtype)
    return [out.detach(), *torch.autograd.grad(out, [x, *blocks.parameters()], weights)]


def natively(blocks, x, batch):
    return cpu_blocks.run([block.describe() for block in blocks], torch.nn.Identity(), x, batch)


def one_by_one(blocks, x, batch):
    for block in blocks:
        x = block(x, batch)
    return x


@pytest.mark.usefixtures("every_set")
@pytest.mark.parametrize(("channels", "threads"), [(16, 1), (48, 3)])
def test_the_native_blocks_have_torchs_gradients(channels, threads):
    blocks = network_for(channels=channels, blocks=3).blocks
    batch = GraphBatch.from_states(ragged_states(), "tactical")
    x = torch.randn(len(batch.x), channels)
    expected = through_blocks(copy.deepcopy(blocks).double(), x.double(), batch, one_by_one)
    with mock.patch.object(torch, "get_num_threads", lambda: threads):
        actual = through_blocks(blocks, x, batch, natively)
    assert error(actual[0], expected[0]) < TOLERANCE[16]
    # Rounding switches about one ReLU in a thousand, each of which then has all of its gradient.
    assert max(map(error, actual, expected)) < 0.08


def test_tied_weights_and_heads_learn_through_the_native_blocks():
    heads = {"owner": {"_target_": f"{NodeHead.__module__}.NodeHead"}}
    network = network_for(encoder="axes", channels=16, heads=heads)
    batch = GraphBatch.from_states(ragged_states(), "axes")

    def gradients():
        outputs = network.outputs(batch)
        loss = sum(outputs[name].square().mean() for name in ("policy", "value", "owner"))
        return torch.autograd.grad(loss, list(network.parameters()))

    with fast_paths.without(["cpu_kernels"]):
        expected = gradients()
    with cpu_ops.fixed_point(), mock.patch.object(cpu_blocks, "run", wraps=cpu_blocks.run) as run:
        assert max(map(error, gradients(), expected)) < 0.02
    assert run.call_count == 1


def test_fixed_point_is_only_for_those_who_ask():
    x = torch.zeros(3, 16)
    assert not cpu_blocks.suits(x)
    with cpu_ops.fixed_point():
        assert cpu_blocks.suits(x) and not cpu_blocks.suits(x.double())
        with torch.no_grad():
            assert not cpu_blocks.suits(x)
        for path in ("fixed_point", "cpu_kernels"):
            with fast_paths.without([path]):
                assert not cpu_blocks.suits(x)


@pytest.mark.parametrize("path", ["fixed_point", "simd", "cpu_kernels"])
def test_an_export_heeds_the_switches(path):
    network, states = network_for(), ragged_states()
    expected = np.concatenate(exact(network, GraphBatch.from_states(states, "tactical")))
    with fast_paths.without([path]):
        assert error(lane_outputs(lane_for(network), states), expected) < TOLERANCE[32]
    assert error(lane_outputs(lane_for(network, precise=True), states), expected) < TOLERANCE[16]


def test_without_avx512_comes_avx2(monkeypatch):
    chosen, names = [], ["avx512vnni", "avxvnni", "avx512", "avx2", "portable"]
    monkeypatch.setattr(fast_paths, "kernel_names", lambda: names)
    monkeypatch.setattr(fast_paths, "kernel_name", lambda: names[0])
    monkeypatch.setattr(fast_paths, "use_kernels", chosen.append)
    with fast_paths.without(["avx512"]), fast_paths.without(["simd"]):
        assert chosen == ["avx2", "portable"]
    assert chosen[2:] == ["avx2", "avx512vnni"]


@pytest.mark.skipif(platform.system() != "Linux", reason="reads /proc/cpuinfo")
def test_the_sets_on_offer_are_those_that_linux_reports():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx512 = "avx2 fma avx512f avx512bw avx512dq avx512vl"
    needs = {
        "avx512vnni": f"{avx512} avx512_vnni",
        "avxvnni": "avx2 fma avx_vnni",
        "avx512": avx512,
        "avx2": "avx2 fma",
        "neon": "asimddp",
        "portable": "",
    }
    assert _core.kernel_names() == [name for name in needs if set(needs[name].split()) <= flags]
    with pytest.raises(ValueError, match=r"no kernels called 'sse9'; it runs .*portable"):
        _core.use_kernels("sse9")


@pytest.mark.parametrize("name", ["stem.weight", "blocks.0.first.weight", "blocks.1.second.bias"])
@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_rounding_never_hides_a_weight_that_is_not_finite(name, bad):
    network = network_for()
    network.get_parameter(name).data.view(-1)[5] = bad
    assert not np.isfinite(lane_outputs(lane_for(network), ragged_states())).any()
