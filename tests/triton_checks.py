"""Checks of the Triton kernels, which kernels/test_triton.py runs on a GPU or in a child process.

Triton decides at import whether it interprets or compiles, so one process cannot do both.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import torch
from gpu_examples import network_for, some_states

import hexzero
from hexzero.devices import device, fast_paths
from hexzero.graphs.batch import Buffers, GraphBatch
from hexzero.inference.padding import pad
from hexzero.kernels import ops, torch_ops

OPTIONS = [(relu, residual) for relu in (True, False) for residual in ("same", None, "float32")]


def example_batch(padded):
    """Graphs of many sizes, whose nodes fill no block exactly. Padding adds some empty graphs."""
    states = [hexzero.new_game("hex", size=n) for n in (11, 3, 9)] + some_states("hexo", 2)
    batch = GraphBatch.from_states(states, "plain")
    graphs, nodes = batch.graphs, len(batch.x)
    assert nodes > 256 and nodes % 32 and len(set(batch.node_ptr.diff().tolist())) > 2
    if not padded:
        return batch
    buffers, shape = Buffers(batch.x.shape[1], False, False), (graphs + 40, -(-nodes // 32) * 32)
    buffers.reserve(*shape)
    for target, source in zip(
        buffers.batch.head(graphs, nodes).tensors(), batch.tensors(), strict=True
    ):
        target.copy_(source)
    pad(buffers, graphs, nodes, shape)
    return buffers.batch.head(*shape)


def slow_convolve(x, weight, bias, residual, batch, activation):
    total = x @ weight[0] + bias + (0 if residual is None else residual)
    for direction, sources in enumerate(batch.neighbors.long().T):
        total = total + (sources >= 0)[:, None] * x[sources] @ weight[1 + direction]
    return total.relu() if activation else total


def slow_pool(x, batch):
    empty = x.new_zeros(2 * x.shape[1])
    parts = x.split(batch.node_ptr.diff().tolist())
    return torch.stack([torch.cat([p.mean(0), p.amax(0)]) if len(p) else empty for p in parts])


def assert_same(fast, slow, inputs, where, tolerance):
    """Values and every gradient, against float64 on the CPU. `tolerance` is of the largest."""
    results = []
    for function, move in ((fast, lambda t: t.to(where)), (slow, torch.Tensor.double)):
        leaves = [move(t).detach().requires_grad_() for t in inputs]
        out = function(*leaves)
        grad = torch.randn(out.shape, generator=torch.Generator().manual_seed(1)).bfloat16()
        results.append([out, *torch.autograd.grad(out, leaves, grad.to(out))])
    for actual, expected in zip(*results, strict=True):
        atol = tolerance * expected.abs().max().item()
        torch.testing.assert_close(actual.double().cpu(), expected, atol=atol, rtol=0)
    return results[0][0]


def check_operations(channels, dtype, padded, where="cpu", options=OPTIONS):
    """`options` are the convolution's: whether a ReLU follows, and the residual's type."""
    torch.manual_seed(channels)
    batch = example_batch(padded)
    there = batch.to(where)

    def numbers(*shape, steps):
        """Few bits each, so that sums are exact and no rounding moves one across the ReLU."""
        return torch.randint(-8, 9, shape) / steps

    x, residual = (numbers(len(batch.x), channels, steps=4).to(dtype) for _ in range(2))
    weight, bias = numbers(7, channels, channels, steps=64), numbers(channels, steps=8)
    # bf16 keeps 8 bits of a result, and the interpreter rounds it towards zero.
    tolerance = 2**-7 if dtype == torch.bfloat16 else 1e-5
    for relu, kind in options:
        skip = {None: [], "same": [residual], "float32": [residual.float()]}[kind]
        out = assert_same(
            lambda x, w, b, r=None, relu=relu: ops.convolve(x, w, b, r, there, relu),
            lambda x, w, b, r=None, relu=relu: slow_convolve(x, w, b, r, batch, relu),
            [x, weight, bias, *skip],
            where,
            tolerance,
        )
        assert out.dtype == (torch.float32 if kind == "float32" else dtype)
    # A channel's maximum, with ties, is 2, 1, 0, -1, -2 or -3.
    shifted = x - (torch.arange(channels) % 6).to(dtype)
    assert_same(
        lambda x: ops.pool(x, there), lambda x: slow_pool(x, batch), [shifted], where, tolerance
    )
    assert_same(
        lambda x, rows: ops.add_per_graph(x, rows, there),
        lambda x, rows: x + rows[batch.node_graph],
        [x, numbers(batch.graphs, channels, steps=4).to(dtype)],
        where,
        tolerance,
    )


def check_triton(*arguments):
    """The same on Triton alone, in any type, and with no fallback."""
    from hexzero.kernels import triton_ops

    with (
        mock.patch.object(ops, "_fused", lambda _, operation: operation(triton_ops)),
        fast_paths.without(["cpu_kernels"]),
    ):
        check_operations(*arguments)


def check_nan_is_kept(where="cpu"):
    """The learner skips a batch whose loss is not finite, so the ReLU must not hide one."""
    from hexzero.kernels import triton_ops

    batch = example_batch(False).to(where)
    x = torch.ones(len(batch.x), 32, device=where, dtype=torch.bfloat16)
    x[0, 0] = torch.nan
    weight, bias = torch.ones(7, 32, 32, device=where), torch.zeros(32, device=where)
    out = triton_ops.convolve(x, weight, bias, None, batch.neighbors, True)
    assert out[0].isnan().all() and out[-1].isfinite().all()


def network_errors(block):
    """The whole network in bf16, fused and plain, against float32: outputs, then gradients."""
    from hexzero.kernels import triton_ops

    network, batch = (
        network_for(channels=32, blocks=2, block=block),
        GraphBatch.from_states(some_states(), "tactical"),
    )

    def run():
        with device.reduced_precision(device.CPU):
            out = torch.cat(network(batch))
        gradients = torch.autograd.grad(out.square().sum(), list(network.parameters()))
        return out.detach(), torch.cat([g.flatten() for g in gradients])

    def errors():
        return [((a - b).norm() / b.norm()).item() for a, b in zip(run(), exact, strict=True)]

    exact = run()
    with mock.patch.object(device, "has_bf16", lambda _: True):
        with (
            mock.patch.object(torch_ops, "convolve", None),
            mock.patch.object(triton_ops, "_launch", wraps=triton_ops._launch) as launch,
        ):
            fused = errors()
        with fast_paths.without(["triton"]):
            return fused, errors(), {call.args[0].__name__ for call in launch.call_args_list}


def compiled_resources(architecture, channels):
    """Compiles what a training step launches, from the real arguments, and reads each binary."""
    import triton
    from triton.backends.compiler import GPUTarget

    from hexzero.kernels import triton_ops

    driver = mock.Mock()
    driver.get_current_target.return_value = GPUTarget("cuda", architecture, 32)
    driver.get_current_device.return_value = architecture  # the key of the compiled kernels
    triton.runtime.driver.set_active(driver)
    binaries = []

    def compile_only(kernel, grid, *arguments, **options):
        binaries.append(kernel.run(*arguments, grid=grid, warmup=True, **options))

    batch = example_batch(False)
    x = torch.zeros(len(batch.x), channels, dtype=torch.bfloat16, requires_grad=True)
    weight, bias = torch.zeros(7, channels, channels), torch.zeros(channels)
    with mock.patch.object(triton_ops, "_launch", compile_only):
        hidden = triton_ops.convolve(x, weight, bias, None, batch.neighbors, True)
        rows = triton_ops.pool(hidden, batch.node_ptr)[:, :channels]
        skip = triton_ops.add_per_graph(x, rows, batch.node_graph, batch.node_ptr)
        out = triton_ops.convolve(hidden, weight, bias, skip, batch.neighbors, True)
        triton_ops.convolve(out, weight, bias, x.float(), batch.neighbors, False).sum().backward()
    found = []
    for binary in {binary.hash: binary for binary in binaries}.values():
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "kernel.cubin")).write_bytes(binary.asm["cubin"])
            dump = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", path]
            usage = dict(re.findall(r"(\w+):(\d+)", subprocess.check_output(dump, text=True)))
        found.append(
            {
                "name": binary.name,
                "registers": int(usage["REG"]),
                "spilled": int(usage["STACK"]) + int(usage["LOCAL"]),
                "shared": binary.metadata.shared,
                "tensor_cores": bool(re.search(r"mma\S*\.bf16", binary.asm["ptx"])),
                "loads_ahead": "cp.async" in binary.asm["ptx"],
            }
        )
    return found
