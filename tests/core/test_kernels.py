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


def convolve(packed, x, links, bias=None, residual=None, relu=False, threads=1):
    packed.convolve(x, links, bias, residual, relu, out := np.empty_like(x), threads)
    return out


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("channels", [16, 48])
def test_convolution_and_its_gradients(channels, threads):
    links, x, other, weight, rows = problem(channels)
    linear = np.einsum("nti,tio->no", rows, weight)
    out = convolve(_core.PackedWeight(weight), x, links, other[0], other, True, threads)
    np.testing.assert_allclose(out, np.maximum(linear + other[0] + other, 0), atol=1e-4)
    back = convolve(_core.PackedWeight(weight, adjoint=True), other, links)
    assert np.vdot(back, x) == pytest.approx(np.vdot(other, linear), rel=1e-3, abs=1e-2)
    _core.weight_gradient(x, other, links, grad := np.empty_like(weight), threads)
    np.testing.assert_allclose(grad, np.einsum("nti,no->tio", rows, other), atol=2e-3)


@pytest.mark.parametrize("scale", [1.0, 25.0, 1e4])
def test_fixed_point_is_close_and_never_overflows(scale):
    links, x, _, weight, rows = problem(32, scale)
    for w, inputs, gathered in [(weight, x, rows), (np.abs(weight), np.abs(x), np.abs(rows))]:
        out = convolve(_core.PackedWeight(w, fixed=True), inputs, links)
        np.testing.assert_allclose(out, np.einsum("nti,tio->no", gathered, w), atol=0.01 * scale)


def test_pooling():
    _, x, *_ = problem(32)
    node_ptr = np.array([0, 1, 40, len(x)], np.int32)
    _core.pool(x, node_ptr, out := np.empty((3, 64), np.float32))
    parts = np.split(x, node_ptr[1:-1])
    np.testing.assert_allclose(out, [[*p.mean(0), *p.max(0)] for p in parts], atol=1e-5)


def test_bad_arrays_are_refused():
    links, x, _, weight, _ = problem(16)
    packed = _core.PackedWeight(weight)
    for bad in (len(x), -2):
        with pytest.raises(ValueError, match="not a node"):
            convolve(packed, x, np.full_like(links, bad))
    with pytest.raises(ValueError, match="shape"):
        convolve(packed, x, links[1:])
    with pytest.raises(ValueError, match="node_ptr"):
        _core.pool(x, np.array([0, len(x) + 1], np.int32), np.empty((1, 32), np.float32))
