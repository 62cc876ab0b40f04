"""How much arithmetic a network does, and how much a device can."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.flop_counter import FlopCounterMode

from hexzero.devices import fast_paths
from hexzero.devices.device import synchronize
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.network import Network

Product = Callable[[int], Callable[[], object]]  # makes a product of two squares of a given side

SIDES = {"cpu": (128, 256, 512, 1024, 2048), "gpu": (512, 2048, 4096, 8192)}
LONG_CALL = 0.03  # seconds. The next size would take at least eight times as long


def operations_per_node(network: Network, batch: GraphBatch) -> float:
    """The multiplications and additions in a forward pass's matrix products, in plain torch."""
    with fast_paths.without(["cpu_kernels"]), FlopCounterMode(display=False) as counter:
        network(batch)
    return counter.get_total_flops() / len(batch.x)


def _numpy_product(side: int) -> Callable[[], object]:
    left, right, out = np.random.default_rng(0).random((3, side, side), np.float32)
    return partial(np.matmul, left, right, out=out)


def _torch_product(device: torch.device, dtype: torch.dtype, side: int) -> Callable[[], object]:
    left, right = torch.randn(2, side, side, device=device).to(dtype)
    return partial(torch._int_mm if dtype == torch.int8 else torch.mm, left, right.T)


def _best_rate(product: Product, device: torch.device, seconds: float) -> float:
    sides, best = SIDES["cpu" if device.type == "cpu" else "gpu"], 0.0
    calls = 1 if device.type == "cpu" else 8  # enough to hide a launch
    for side in sides:
        multiply, times = product(side), list[float]()
        while len(times) < 2 or sum(times) < seconds / len(sides):
            began = time.perf_counter()
            for _ in range(calls):
                multiply()
            synchronize(device)
            times.append(time.perf_counter() - began)
        best = max(best, calls * 2 * side**3 / min(times))
        if min(times) / calls > LONG_CALL:
            break
    return best


def matmul_rates(device: torch.device, seconds: float) -> dict[str, float]:
    """Operations a second of each dense product that the device has, at its best size and run.

    A CPU uses one core. Which is fastest depends on the maker: torch's float32 is slow on AMD's.
    """
    products: dict[str, Product] = {"numpy float32": _numpy_product} if device.type == "cpu" else {}
    for name in ("float32", "bfloat16", "float16", "int8"):
        products[f"torch {name}"] = partial(_torch_product, device, getattr(torch, name))
    rates = {}
    with threadpool_limits(1):
        for name, product in products.items():
            with suppress(RuntimeError):  # the device lacks the type
                rates[name] = _best_rate(product, device, seconds / 2)
    return rates
