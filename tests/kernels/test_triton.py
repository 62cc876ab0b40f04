import importlib.util
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
import torch
import triton_checks as checks
from gpu_examples import network_for, some_states

import hexzero.kernels
from hexzero.devices import device, fast_paths
from hexzero.graphs.batch import GraphBatch

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")

RECIPE_CHANNELS = [32, 48, 64, 96, 128]
KERNELS = {"convolve", "weight_gradient", "activation_gradient", "pool", "pool_gradient"}
SHARED_BYTES = {80: 163 << 10, 89: 99 << 10, 90: 227 << 10}  # the most that a block may have


def child(interpret):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TRITON_INTERPRET", interpret)
            process.submit(int).result()
        yield lambda function, *arguments: process.submit(function, *arguments).result()


@pytest.fixture(scope="module")
def interpreter():
    yield from child("1")


@pytest.fixture(scope="module")
def compiler():
    yield from child("0")


@pytest.mark.parametrize(
    ("channels", "dtype", "padded", "options"),
    [
        (16, torch.float32, True, [(True, None), (False, None), (False, "same")]),  # one tile
        (16, torch.bfloat16, False, [(True, "float32"), (False, "float32")]),
        (96, torch.bfloat16, True, [(True, "same")]),  # a wide tile and a narrow one
        (160, torch.float32, False, [(False, "same")]),  # two such pairs, two tiles of inputs
    ],
    ids=str,
)
def test_interpreted_kernels_match_the_reference(interpreter, channels, dtype, padded, options):
    interpreter(checks.check_triton, channels, dtype, padded, "cpu", options)


def test_the_activation_keeps_nan(interpreter):
    interpreter(checks.check_nan_is_kept)


@pytest.mark.parametrize("block", ["relu", "normalised"])
def test_the_network_uses_every_kernel_and_loses_no_more_than_bf16_does(interpreter, block):
    fused, plain, launched = interpreter(checks.network_errors, block)
    assert launched == KERNELS
    # The interpreter rounds towards zero, so its errors add up where a GPU's would cancel.
    assert all(0 < ours < 6 * theirs < 0.1 for ours, theirs in zip(fused, plain, strict=True))


@pytest.mark.parametrize("channels", RECIPE_CHANNELS)
@pytest.mark.parametrize("architecture", SHARED_BYTES)
def test_kernels_compile_without_spills(compiler, architecture, channels):
    found = compiler(checks.compiled_resources, architecture, channels)
    # The second convolution is for a float32 residual.
    assert sorted(kernel["name"] for kernel in found) == sorted([*KERNELS, "convolve"])
    for kernel in found:
        assert kernel["registers"] and not kernel["spilled"], kernel
        assert kernel["shared"] <= SHARED_BYTES[architecture], kernel
        if kernel["name"] in ("convolve", "weight_gradient"):
            assert kernel["tensor_cores"] and kernel["loads_ahead"], kernel


@pytest.mark.cuda
@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("channels", RECIPE_CHANNELS)
def test_kernels_match_the_reference_on_the_gpu(channels, padded):
    if not device.has_bf16(torch.device("cuda")):
        pytest.skip("the kernels need bf16")
    checks.check_triton(channels, torch.bfloat16, padded, "cuda")
    checks.check_nan_is_kept("cuda")


def test_plain_torch_takes_over_when_triton_cannot_run(monkeypatch, caplog):
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    monkeypatch.setitem(sys.modules, "hexzero.kernels.triton_ops", None)
    monkeypatch.delattr(hexzero.kernels, "triton_ops", raising=False)
    network, batch = network_for(), GraphBatch.from_states(some_states(), "tactical")
    with fast_paths.without([]), device.reduced_precision(device.CPU):
        logits = network(batch)[0]
    torch.testing.assert_close(logits, network(batch)[0], atol=0.05, rtol=0)
    assert len(caplog.messages) == 1 and "going on without triton" in caplog.text
