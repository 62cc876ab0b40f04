"""The checks that the probe's child makes. It prints each as it ends, and stops at a failure."""

import importlib
import json
import logging.handlers
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import get_args

import torch

from hexzero._core import kernel_name
from hexzero.config.device import FastPath
from hexzero.devices import device as devices
from hexzero.devices import fast_paths
from hexzero.devices.device import CPU
from hexzero.inference import cuda_graphs
from hexzero.inference.export import Export
from hexzero.kernels import cpu_ops
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.probe.comparison import Comparison, Errors

# Each is tried on top of those before it that passed.
CPU_PATHS: tuple[FastPath, ...] = ("cpu_kernels", "simd", "fixed_point", "avx512", "int8")
GPU_PATHS: tuple[FastPath, ...] = ("bf16", "fp16", "triton", "cuda_graphs")
REFERENCE, PLAIN = "reference", "plain_torch"  # the checks that come before those two lists
MARK = "check: "  # libraries may print other lines

# Errors measured in bf16 are 0.003 in outputs and 0.03 in gradients, and at most three times that.
BF16_LIMITS = Errors(0.03, 0.03, 0.2)


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    skipped: bool = False  # it does not apply, so nothing was tried


def check_names(device: torch.device) -> list[str]:
    """A GPU's run needs the CPU's paths too, for encoding and for players there."""
    on_device = [] if device == CPU else [PLAIN, *GPU_PATHS]
    return [*CPU_PATHS, *on_device]


def _packed_bits(network: Network) -> int | None:
    """None if search on a CPU would run it in torch."""
    return None if (packed := Export(network, CPU).packed) is None else packed.bits


def _why_unused(name: str, network: Network, device: torch.device) -> str | None:
    if name in fast_paths.switched_off():
        return "it is listed in `without`"
    model = network.spec.model
    odd_width = model.channels % 16 and not model.network
    if odd_width and name in ("cpu_kernels", "fixed_point", "int8", "triton"):
        return "model.channels is not a multiple of 16"
    for needed, users in (("cpu_kernels", ("fixed_point", "int8")), ("bf16", ("triton",))):
        if name in users and needed in fast_paths.switched_off():
            return f"it needs {needed}"
    if name == "simd" and kernel_name() == "portable":
        return "there are no vector kernels for this processor"
    if name == "avx512":
        fastest = kernel_name()
        with fast_paths.without(["avx512"]):
            return "no kernels in use need it" if kernel_name() == fastest else None
    if name == "int8" and _packed_bits(network) != 8:
        return "no kernels in use have it for this network"
    if name in ("bf16", "triton") and not devices.has_bf16(device):
        return "the device has no bf16 in hardware"
    if name == "fp16" and not devices.has_fp16(device):
        return "it is for Volta and Turing GPUs"
    if name == "cuda_graphs" and cuda_graphs.owner_of(devices.with_index(device)) is None:
        return "it is for CUDA"
    if name == "cuda_graphs" and not network.capturable:
        return "the network cannot be captured"
    return None


def _limits(name: str, network: Network) -> Errors:
    if name not in CPU_PATHS:  # float32 too, which the environment can turn into TF32
        return BF16_LIMITS
    learner_bits = 16 if fast_paths.allowed("fixed_point") else 32
    bits = _packed_bits(network) or learner_bits
    tolerance = cpu_ops.TOLERANCE
    return Errors(tolerance[bits], tolerance[learner_bits], cpu_ops.GRADIENT_TOLERANCE)


def attempt(name: str, work: Callable[[], tuple[bool, str]]) -> Check:
    """It fails if a fast path gives up, since the right results are then its fallback's."""
    warnings = logging.handlers.BufferingHandler(100)
    fast_paths.log.addHandler(warnings)
    try:
        ok, detail = work()
    except Exception as error:
        return Check(name, False, one_line(f"{type(error).__name__}: {error}"))
    finally:
        fast_paths.log.removeHandler(warnings)
    if warnings.buffer:
        message = warnings.buffer[0].getMessage()
        return Check(name, False, one_line(message.split(f"{name}, which failed: ")[-1]))
    return Check(name, ok, detail)


def _try(name: str, comparison: Comparison, device: torch.device) -> Check:
    def compare() -> tuple[bool, str]:
        errors = comparison.errors(CPU if name in CPU_PATHS else device)
        ok = errors.within(_limits(name, comparison.network))
        return ok, f"{'within' if ok else 'it is wrong by'} {errors}"

    order: Sequence[str] = [*CPU_PATHS, PLAIN, *GPU_PATHS]
    later = [path for path in get_args(FastPath) if path in order[order.index(name) + 1 :]]
    with fast_paths.without(later):
        if reason := _why_unused(name, comparison.network, device):
            return Check(name, True, f"not used, as {reason}", skipped=True)
        return attempt(name, compare)


def one_line(text: str) -> str:
    return " ".join(text.split())[:400]


def run_checks(spec: NetworkSpec, device: torch.device, names: Sequence[str]) -> Iterator[Check]:
    comparison = Comparison(spec)
    yield Check(REFERENCE, True, "plain torch in float32 on the CPU")
    for name in names:
        yield (check := _try(name, comparison, device))
        if not check.ok:  # after a fault on a GPU, everything else in the process fails too
            return


def serve() -> None:
    spec, device, names, off = pickle.load(sys.stdin.buffer)
    for module in spec.user_modules():  # the parent has built them, so the user vouches for these
        importlib.import_module(module)
    fast_paths.switch_off(off)
    devices.use_threads(1)
    if device.type == "cuda" and device.index is not None:
        torch.cuda.set_device(device)
    for check in run_checks(spec, device, names):
        print(f"\n{MARK}{json.dumps(asdict(check))}", flush=True)
