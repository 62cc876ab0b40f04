"""The normalised block on each of the CPU's paths, against its formula in float64."""

import copy
from unittest import mock

import pytest
import torch
from gpu_examples import lane_for, network_for, some_states
from torch.nn.functional import layer_norm
from triton_checks import slow_convolve, slow_pool

from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.driving import evaluate_in
from hexzero.kernels import cpu_blocks, cpu_ops

pytestmark = pytest.mark.usefixtures("kernels")


def example(game, encoder, channels, blocks=3):
    network = network_for(game, 0, encoder, block="normalised", channels=channels, blocks=blocks)
    with torch.no_grad():
        for norm in network.modules():
            if isinstance(norm, torch.nn.LayerNorm):
                norm.weight.normal_(1, 0.5), norm.bias.normal_(0, 0.3)
    return network, GraphBatch.from_states(some_states(game, 3), encoder)


def by_formula(network, batch):
    """Logits and scores, from a network in float64."""

    def normalise(x, norm):
        return layer_norm(x, x.shape[1:], norm.weight, norm.bias).relu()

    def convolve(x, layer, relu):
        return slow_convolve(x, layer.kernel, layer.bias, None, batch, relu)

    x = network.stem(batch.features().double())
    for block in network.blocks:
        hidden = convolve(normalise(x, block.norm), block.first, True)
        x = x + convolve(hidden, block.second, False)
        if block.summary:
            x = x + block.summary(slow_pool(hidden, batch))[batch.node_graph]
    x = normalise(x, network.before_heads[0])
    logits = network.inputs.by_cell(network.policy(x).squeeze(1), batch)
    hidden = network.value[0](slow_pool(x, batch))
    return logits, network.value[2](hidden.where(hidden > 0, hidden / 4)).squeeze(1)


def error(actual, expected):
    return ((torch.as_tensor(actual) - expected).norm() / expected.norm()).item()


EXAMPLES = pytest.mark.parametrize(
    ("game", "encoder", "channels"), [("hex", "tactical", 48), ("hexo", "axes", 16)]
)


@EXAMPLES
@pytest.mark.parametrize("without", [[], ["int8"], ["fixed_point"]], ids=str)
def test_search(game, encoder, channels, without):
    network, batch = example(game, encoder, channels)
    logits, scores = by_formula(copy.deepcopy(network).double(), batch)
    with fast_paths.without(without):
        lane = lane_for(network)
    actual, tolerance = evaluate_in(lane, batch), cpu_ops.TOLERANCE[lane.export.packed.bits]
    assert error(actual[0], logits) < tolerance
    assert (torch.from_numpy(actual[1]) - scores.tanh()).abs().max() < tolerance / 2


@EXAMPLES
@pytest.mark.parametrize("in_core", [True, False])
def test_learning(game, encoder, channels, in_core):
    network, batch = example(game, encoder, channels)
    wide = copy.deepcopy(network).double()

    def gradients(outputs, network):
        loss = sum((out - 1).square().mean() for out in outputs)
        return torch.autograd.grad(loss, list(network.parameters()))

    with (
        cpu_ops.fixed_point(in_core),
        mock.patch.object(cpu_blocks, "run", wraps=cpu_blocks.run) as run,
        mock.patch.object(torch, "get_num_threads", lambda: 2),
    ):
        outputs, expected = network(batch), by_formula(wide, batch)
        errors = list(map(error, gradients(outputs, network), gradients(expected, wide)))
    assert run.call_count == in_core
    assert error(outputs[0], expected[0]) < cpu_ops.TOLERANCE[16 if in_core else 32]
    assert max(errors) < (0.05 if in_core else 1e-4)


@pytest.mark.parametrize("name", ["stem.bias", "blocks.0.norm.bias", "before_heads.0.weight"])
def test_no_norm_hides_a_weight_that_is_not_a_number(name):
    network, batch = example("hex", "tactical", 16)
    network.get_parameter(name).data[5] = torch.nan
    with cpu_ops.fixed_point():
        assert network(batch)[0].isnan().all()
    assert torch.from_numpy(evaluate_in(lane_for(network), batch)[0]).isnan().all()
