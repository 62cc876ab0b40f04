"""The plain torch path, which is the reference and every device's fallback."""

import pytest
import reference as ref
import torch
from gpu_examples import network_for, some_states
from torch.utils._python_dispatch import TorchDispatchMode
from triton_checks import assert_same, slow_convolve

from hexzero import _core
from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import torch_ops

ENCODERS = [
    (key, encoder)
    for key in ("hex", "quadhex", "hexo", "hexo-full")
    for encoder in _core.describe_encoders(ref.variant(key))
]


@pytest.mark.parametrize(("key", "encoder"), ENCODERS)
def test_every_link_has_its_reverse_in_the_opposite_direction(key, encoder):
    states = list(ref.random_positions(ref.variant(key), 1))[:-1:4]
    for symmetry in range(states[0].encoder_format(encoder)[2]):
        links = GraphBatch.from_states(states, encoder, symmetry).neighbors.long()
        node, direction = (links >= 0).nonzero(as_tuple=True)
        assert len(node) and links[links[node, direction], (direction + 3) % 6].equal(node)


@pytest.mark.parametrize(("key", "encoder"), ENCODERS)
def test_the_opposite_gather_gives_autograds_gradients(key, encoder):
    torch.manual_seed(0)
    batch = GraphBatch.from_states(some_states(key, 2), encoder)
    nodes = len(batch.x)
    assert_same(
        lambda *inputs: torch_ops.convolve(*inputs, batch, True),
        lambda *inputs: slow_convolve(*inputs, batch, True),
        [torch.randn(shape).double() for shape in ((nodes, 3), (7, 3, 5), (5,), (nodes, 5))],
        "cpu",
        1e-12,
    )


def test_the_convolutions_gradient_scatters_nothing():
    operations = []

    class Logged(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            operations.append(str(operation))
            return operation(*args, **kwargs or {})

    batch = GraphBatch.from_states(some_states(), "plain")
    x = torch.ones(len(batch.x), 4, requires_grad=True)
    total = torch_ops.convolve(x, torch.ones(7, 4, 4), torch.ones(4), None, batch, True).sum()
    with Logged():
        total.backward()
    indexing = {name for name in operations if "index" in name or "scatter" in name}
    assert indexing == {"aten.index_select.default"}


def test_the_network_compiles_whole_and_once_for_all_sizes():
    network = network_for("hexo", encoder="axes", channels=16, blocks=1, pool_every=1)
    compiled = torch.compile(network, fullgraph=True, dynamic=True, backend="eager")

    def results(function, batch):
        out = torch.cat(function(batch))
        return out, *torch.autograd.grad(out.square().sum(), list(network.parameters()))

    with torch._dynamo.config.patch(error_on_recompile=True):
        for count in (3, 4):
            batch = GraphBatch.from_states(some_states("hexo", count), "axes")
            actual = results(compiled, batch)
            with fast_paths.without(["cpu_kernels"]):
                torch.testing.assert_close(actual, results(network, batch), atol=1e-3, rtol=1e-4)
