"""The operations that blocks are made of, on numbers of either sign, against float64."""

import pytest
import torch
import triton_checks as checks
from torch._subclasses.fake_tensor import FakeTensorMode

from hexzero import _core
from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_ops, ops


@pytest.fixture(params=_core.kernel_names())
def instruction_set(request):
    before = _core.kernel_name()
    _core.use_kernels(request.param)
    yield
    _core.use_kernels(before)


class Layers(torch.nn.Module):
    """Every operation, on numbers that are mostly below -1."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.weight = torch.nn.Parameter(torch.randn(7, 16, 16) / 8)
        self.bias = torch.nn.Parameter(torch.randn(16) - 6)

    def forward(self, x, *structure):
        batch = GraphBatch(x, *structure)
        hidden = ops.convolve(x, self.weight, self.bias, None, batch, activation=False)
        pooled = ops.pool(hidden, batch)
        skip = ops.add_per_graph(x, -pooled[:, 16:], batch)
        return pooled, ops.convolve(hidden, self.weight, self.bias, skip, batch)

    def example(self, padded=True):
        """Inputs, and the outputs that they should give."""
        batch = checks.example_batch(padded)
        x = torch.randn(len(batch.x), 16)
        weight, bias = self.weight.double(), self.bias.double()
        hidden = checks.slow_convolve(x.double(), weight, bias, None, batch, False)
        pooled = checks.slow_pool(hidden, batch)
        skip = x - pooled[batch.node_graph, 16:]
        out = checks.slow_convolve(hidden, weight, bias, skip, batch, True)
        return (x, *batch.tensors()[1:]), (pooled, out)


def assert_near(actual, expected, tolerance):
    for ours, exact in zip(actual, expected, strict=True):
        assert (torch.as_tensor(ours) - exact).abs().max() < tolerance * exact.abs().max()


@pytest.mark.usefixtures("instruction_set")
def test_the_native_kernels_and_their_gradients():
    checks.check_operations(48, torch.float32, padded=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_plain_torch_and_its_gradients(dtype):
    with fast_paths.without(["cpu_kernels", "triton"]):
        # Rounding the product before the residual is added would move sums across the ReLU.
        options = checks.OPTIONS if dtype == torch.float32 else checks.OPTIONS[3:]
        checks.check_operations(16, dtype, padded=True, options=options)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(("fixed", "tolerance"), [(False, 1e-5), (True, 2e-3)])
def test_without_gradients(fixed, tolerance):
    inputs, expected = (layers := Layers()).example()
    with torch.no_grad(), cpu_ops.fixed_point(fixed):
        assert_near(layers(*inputs), expected, tolerance)


def test_under_autocast():
    inputs, expected = (layers := Layers()).example()
    with torch.autocast("cpu", torch.bfloat16):
        outputs = layers(*inputs)
    assert_near(outputs, expected, 0.02)
    assert outputs[1].dtype == torch.float32  # as its residual is


def test_nothing_waits_for_a_gpu():
    """A fake tensor has no numbers, so it refuses what a CUDA graph could not capture."""
    inputs, expected = (layers := Layers()).example()
    with FakeTensorMode(), torch.no_grad(), fast_paths.without(["cpu_kernels"]):
        fakes = [torch.empty(t.shape, dtype=t.dtype) for t in inputs]
        weights = {name: torch.empty(p.shape) for name, p in layers.named_parameters()}
        outputs = torch.func.functional_call(layers, weights, tuple(fakes))
    assert [t.shape for t in outputs] == [t.shape for t in expected]


def test_a_linear_convolution_may_be_changed_in_place_and_takes_any_widths():
    batch = checks.example_batch(False)
    for outputs in (16, 32):
        shapes = (len(batch.x), 16), (7, 16, outputs), (outputs,), (1, outputs)
        checks.assert_same(
            lambda *given: ops.convolve(*given, batch, activation=False).mul_(2),
            lambda *given: 2 * checks.slow_convolve(*given, batch, False),
            [torch.randn(shape) for shape in shapes],
            "cpu",
            1e-5,
        )


@pytest.mark.filterwarnings("ignore")
def test_exported_to_onnx():
    onnxruntime = pytest.importorskip("onnxruntime")
    onnxruntime.disable_telemetry_events()
    layers, free = Layers().eval(), {0: torch.export.Dim.DYNAMIC}
    traced, (inputs, expected) = layers.example(padded=False)[0], layers.example()
    with torch.no_grad():
        program = torch.onnx.export(
            layers, traced, dynamic_shapes=(free, (free,) * 3), verbose=False
        )
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    feed = {given.name: t.numpy() for given, t in zip(session.get_inputs(), inputs, strict=True)}
    assert_near(session.run(None, feed), expected, 1e-5)
