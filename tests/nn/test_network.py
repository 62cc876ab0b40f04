import sys
import textwrap

import pytest
import reference as ref
import torch
from torch_geometric.nn import RGCNConv, global_max_pool, global_mean_pool

import hexzero
from hexzero.config.base import parse
from hexzero.devices.device import pick_device
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import ops, torch_ops
from hexzero.learning.losses import Targets, losses
from hexzero.learning.muon import orthogonalize
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.nn.stock import as_stock_layers

CPU = torch.device("cpu")


def network_for(game="hexo", encoder="tactical", **model):
    torch.manual_seed(0)
    network = Network(
        parse(NetworkSpec, {"game": {"name": game}, "encoder": encoder, "model": model})
    )
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    return network


def some_states(key="hexo"):
    return list(ref.random_positions(ref.variant(key), 0))[1:-1:3][:5]


def gradients(output, inputs):
    torch.manual_seed(1)
    return torch.autograd.grad(output, inputs, torch.randn_like(output))


@pytest.mark.parametrize("channels", [32, 12])
@pytest.mark.parametrize("key", ["hex", "hexo"])
def test_the_fast_layer_is_rgcnconv(key, channels):
    torch.manual_seed(0)
    batch = GraphBatch.from_states(some_states(key), "plain")
    stock, data = RGCNConv(channels, channels, 6, aggr="add"), batch.to_pyg()
    torch.nn.init.normal_(stock.bias)
    x, residual = (torch.randn(len(batch.x), channels, requires_grad=True) for _ in range(2))
    expected = (stock(x, data.edge_index, data.edge_type) + residual).relu()
    weight = torch.cat([stock.root[None], stock.weight])
    actual = ops.convolve(x, weight, stock.bias, residual, batch)
    inputs = [x, residual, *stock.parameters()]
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        gradients(actual, inputs), gradients(expected, inputs), atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("pool", [ops.pool, torch_ops.pool])
def test_pooling_is_pygs(pool):
    batch = GraphBatch.from_states(some_states(), "tactical")
    x = torch.rand(len(batch.x), 16, requires_grad=True)
    owners = batch.node_graph.long()
    expected = torch.cat([global_mean_pool(x, owners), global_max_pool(x, owners)], dim=1)
    torch.testing.assert_close(pool(x, batch), expected)
    torch.testing.assert_close(gradients(pool(x, batch), x), gradients(expected, x))


def test_the_whole_network_equals_its_stock_twin():
    network, batch = network_for(), GraphBatch.from_states(some_states(), "tactical")
    stock = as_stock_layers(network)
    ours, theirs = torch.cat(network(batch)), torch.cat(stock(batch))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        gradients(ours, network.stem.weight),
        gradients(theirs, stock.stem.weight),
        atol=1e-3,
        rtol=1e-3,
    )


def test_a_graphs_outputs_do_not_depend_on_its_batch():
    network, states = network_for(), some_states()
    with torch.no_grad():
        together = network(GraphBatch.from_states(states, "tactical"))
        alone = [network(GraphBatch.from_states([state], "tactical")) for state in states]
    torch.testing.assert_close(
        together, tuple(map(torch.cat, zip(*alone, strict=True))), atol=5e-3, rtol=0
    )


def test_the_loss_is_the_mean_of_each_graphs_loss():
    batch = GraphBatch.from_states(some_states(), "tactical")
    torch.manual_seed(0)
    logits, scores, values = (
        50 * torch.randn(len(batch.x)),
        torch.randn(batch.graphs),
        torch.rand(batch.graphs),
    )
    legal, sizes = batch.x[:, 26] > 0, batch.node_ptr.diff().tolist()
    policy = torch.cat([p / p.sum() for p in (torch.rand(len(legal)) * legal).split(sizes)])
    singles = [
        torch.nn.functional.cross_entropy(row[mask], target[mask])
        for row, mask, target in zip(
            *(t.split(sizes) for t in (logits, legal, policy)), strict=True
        )
    ]
    result = losses(logits, scores, batch, Targets(legal, policy, values))
    torch.testing.assert_close(result["loss/policy"], torch.stack(singles).mean())
    chances = (1 + scores.tanh()) / 2, (1 + values) / 2
    torch.testing.assert_close(
        result["loss/value"], torch.nn.functional.binary_cross_entropy(*chances)
    )


def test_muon_flattens_singular_values_and_keeps_directions():
    torch.manual_seed(0)
    matrices = torch.randn(2, 112, 16) * torch.logspace(0, -1.5, 16)
    u, _, v = torch.linalg.svd(matrices, full_matrices=False)
    core = u.mT @ orthogonalize(matrices) @ v.mT
    torch.testing.assert_close(core, torch.eye(16).expand(2, 16, 16), atol=0.35, rtol=0)


def test_the_gpu_forward_pass_never_reads_data_on_the_host():
    """Tensors on the meta device have no data, so anything that would wait for the GPU raises."""
    batch = GraphBatch.from_states(some_states(), "tactical").to(torch.device("meta"))
    logits, scores = network_for().to("meta")(batch)
    assert (logits.shape, scores.shape) == ((len(batch.x),), (batch.graphs,))


def test_bf16_autocast_stays_close_and_has_gradients():
    network, batch = network_for(), GraphBatch.from_states(some_states(), "tactical")
    with torch.autocast("cpu", torch.bfloat16):
        reduced = torch.cat(network(batch))
    torch.testing.assert_close(reduced, torch.cat(network(batch)), atol=0.1, rtol=0)
    assert all(g.isfinite().all() for g in gradients(reduced, list(network.parameters())))


def test_to_graph():
    state = ref.played(hexzero.new_game("hex", size=3, swap=True), "b2")
    data = hexzero.to_graph(state)
    data.validate()
    assert data.x.shape == (9, 8) and data.num_edges == 32 and data.is_undirected()
    assert data.stone_mask.tolist() == [True] + [False] * 8 == (~data.legal_mask).tolist()
    assert hexzero.to_graph(state, "tactical").stone_mask.nonzero().tolist() == [[4]]
    assert hexzero.to_graph(hexzero.new_game("hexo")).legal_mask.sum() == 216


@pytest.mark.parametrize("model", ["gine", "gatv2", "rgcn"])
def test_stock_layers_train_and_load(model, cli, tiny, tmp_path):
    assert cli("train", *tiny, f"model={model}", "max_steps=3", f"run_dir={tmp_path}")[0] == 0
    assert cli("eval", tmp_path, "--games", 2, "--simulations", 2)[0] == 0


def test_a_checkpoint_never_imports_its_layer_unasked(cli, tiny, tmp_path, monkeypatch):
    source = """
        import torch, torch_geometric
        class Mine(torch_geometric.nn.MessagePassing):
            def __init__(self, channels):
                super().__init__(aggr="max")
                self.linear = torch.nn.Linear(channels, channels)
            def forward(self, x, edge_index):
                return self.propagate(edge_index, x=self.linear(x))
    """
    (tmp_path / "my_layers.py").write_text(textwrap.dedent(source))
    monkeypatch.syspath_prepend(tmp_path)
    run = tmp_path / "run"
    assert cli("train", *tiny, "model.conv=my_layers.Mine", "max_steps=3", f"run_dir={run}")[0] == 0
    del sys.modules["my_layers"]
    assert "--import my_layers" in cli("eval", run)[0]
    assert "--import my_layers" in cli("train", f"resume={run}")[0]
    assert "my_layers" not in sys.modules
    assert cli("--import", "my_layers", "eval", run, "--games", 2)[0] == 0
    with pytest.raises(ValueError, match="not a torch-geometric MessagePassing class"):
        network_for(conv="os.system")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_devices():
    assert pick_device("auto") == CPU
    with pytest.raises(ValueError, match="device=cuda was asked for"):
        pick_device("cuda")
    with pytest.raises(ValueError, match="unknown device"):
        pick_device("tpu")
