"""The layer kernels against NumPy, in each instruction set."""

import numpy as np
import pytest
import reference as ref

from hexzero import _core

pytestmark = pytest.mark.usefixtures("kernels")


def problem(channels, scale=1.0):
    links = list(ref.random_positions(ref.variant("hexo-full"), 0))[12].encode("plain")["neighbors"]
    rng = np.random.default_rng(channels)
    x, other = rng.standard_normal((2, len(links), channels), np.float32)
    weight = rng.standard_normal((7, channels, channels), np.float32) / 16
    taps = np.concatenate([np.arange(len(links))[:, None], links], axis=1)
    return links, scale * x, other, weight, np.concatenate([scale * x, 0 * x[:1]])[taps]


def convolve(
    weight, x, links, bias=None, skip=None, relu=False, threads=1, adjoint=False, fixed=False
):
    out = np.empty_like(x)
    _core.convolve(x, links, weight, bias, skip, relu, adjoint, fixed, out, threads)
    return out


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("channels", [16, 48])
def test_convolution_and_its_gradients(channels, threads):
    links, x, other, weight, rows = problem(channels)
    linear = np.einsum("nti,tio->no", rows, weight)
    out = convolve(weight, x, links, other[0], other, True, threads)
    np.testing.assert_allclose(out, np.maximum(linear + other[0] + other, 0), atol=1e-4)
    back = convolve(weight, other, links, adjoint=True)
    assert np.vdot(back, x) == pytest.approx(np.vdot(other, linear), rel=1e-3, abs=1e-2)
    _core.weight_gradient(x, other, links, grad := np.empty_like(weight), threads)
    np.testing.assert_allclose(grad, np.einsum("nti,no->tio", rows, other), atol=2e-3)


@pytest.mark.parametrize("scale", [1.0, 25.0, 1e4])
def test_fixed_point_is_close_and_never_overflows(scale):
    links, x, _, weight, rows = problem(32, scale)
    for w, inputs, gathered in [(weight, x, rows), (np.abs(weight), np.abs(x), np.abs(rows))]:
        out = convolve(w, inputs, links, fixed=True)
        np.testing.assert_allclose(out, np.einsum("nti,tio->no", gathered, w), atol=0.01 * scale)


def test_pooling():
    _, x, *_ = problem(32)
    node_ptr = np.array([0, 1, 40, len(x)], np.int32)
    _core.pool(x, node_ptr, out := np.empty((3, 64), np.float32))
    parts = np.split(x, node_ptr[1:-1])
    np.testing.assert_allclose(out, [[*p.mean(0), *p.max(0)] for p in parts], atol=1e-5)


def test_bad_arrays_are_refused():
    links, x, _, weight, _ = problem(16)
    for bad in (len(x), -2):
        with pytest.raises(ValueError, match="not a node"):
            convolve(weight, x, np.full_like(links, bad))
    with pytest.raises(ValueError, match="shape"):
        convolve(weight, x, links[1:])
    with pytest.raises(ValueError, match="node_ptr"):
        _core.pool(x, np.array([0, len(x) + 1], np.int32), np.empty((1, 32), np.float32))


def packed_network(features=3, channels=16, siblings=(), spare=0):
    rng = np.random.default_rng(0)
    blocks = rng.standard_normal(2 * (7 * channels + 1) * channels, np.float32)
    ends = rng.standard_normal((features + 4 * channels + 6) * channels + 1 + spare, np.float32)
    return _core.PackedNetwork(blocks, [False], False, ends, features, channels, siblings, 8)


def test_a_packed_network_refuses_what_does_not_fit():
    for bad in ({"channels": 8}, {"channels": 24}, {"spare": 1}, {"spare": -1}, {"siblings": [6]}):
        with pytest.raises(ValueError, match=r"channels|weights|column"):
            packed_network(**bad)
    network, x, links = packed_network(), np.ones((4, 3), np.uint8), np.full((4, 6), -1, np.int32)
    logits, values = network.evaluate(x, links, np.array([0, 0, 3, 99], np.int32), 2, 2)
    assert logits.shape == (3,) and np.isfinite([*logits, *values]).all()
    for node_ptr, graphs in [([0, 5], 1), ([1, 4], 1), ([0, 4, 2], 2), ([0, 4], 2), ([0], -1)]:
        with pytest.raises(ValueError, match="node"):
            network.evaluate(x, links, np.array(node_ptr, np.int32), graphs, 1)
    links[0, 0] = 3
    with pytest.raises(ValueError, match="not a node of its graph"):
        network.evaluate(x, links, np.array([0, 2, 4], np.int32), 2, 2)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_blocks_input_gradient_is_their_slope(threads):
    """With the ReLUs' signs fixed and no bias they are linear, so <x, gradient> is <out, seed>."""
    links, x, seed, weight, _ = problem(16)
    layer = [weight.ravel(), np.zeros(16, np.float32)]
    weights = np.concatenate([*layer, *layer, weight[:2].ravel(), *layer, *layer])
    both = np.concatenate([links, np.where(links < 0, -1, links + len(x))])
    node_ptr = np.array([0, len(x), len(x), 2 * len(x)], np.int32)
    x, seed = np.concatenate([x, seed]), np.abs(np.concatenate([seed, x]))
    out, grad, weight_grad = np.empty_like(x), np.empty_like(x), np.empty_like(weights)
    done = _core.BlockPass(weights, [True, False], False, x, both, node_ptr, out, threads)
    done.backward(seed, grad, weight_grad, threads)
    assert np.vdot(x, grad) == pytest.approx(np.vdot(out, seed), rel=2e-3)
    with pytest.raises(ValueError, match="shape"):
        done.backward(seed[1:], grad, weight_grad, threads)
