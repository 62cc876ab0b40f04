"""Choosing a device, and what follows from the choice."""

import ctypes
import logging
import os
import platform
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch

from hexzero.base.errors import InputError
from hexzero.config.device import DEVICE_PATTERN
from hexzero.devices import cgroups, fast_paths, gpus

CPU = torch.device("cpu")
MAX_THREADS = 1024

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    device: torch.device
    reason: str
    idle_gpu: bool = False  # the machine has one that this torch cannot use

    def __str__(self) -> str:
        return f"{self.device} ({device_name(self.device)}), as {self.reason}"


def _gpu_count() -> int:
    # device_count() alone asks the driver's NVML, which also counts GPUs that CUDA cannot start.
    with warnings.catch_warnings(action="ignore"):
        return torch.cuda.device_count() if torch.cuda.is_available() else 0


def usable_gpus() -> list[int]:
    return [index for index in range(_gpu_count()) if not gpus.architecture_problem(index)]


def _first_gpu() -> Choice:
    """The CPU if there is none."""
    if usable := usable_gpus():
        device = torch.device("cuda", usable[0]) if usable[0] else torch.device("cuda")
        return Choice(device, "it is the first GPU that this torch can use")
    if _gpu_count():
        return Choice(CPU, str(gpus.architecture_problem(0)), idle_gpu=True)
    return Choice(CPU, *gpus.why_unavailable())


def choose_device(name: str) -> Choice:
    """`auto` takes CUDA when it can. Any other device is the one asked for, or an error."""
    if not re.fullmatch(DEVICE_PATTERN, name):
        raise InputError(f"unknown device {name!r}: choose auto, cpu, cuda, cuda:N or mps")
    asked, problem = f"device={name} was asked for", None
    if name == "auto":
        choice = _first_gpu()
        if choice.device == CPU and torch.backends.mps.is_available():
            return Choice(CPU, "there is no CUDA, and Apple's GPU is used only with device=mps")
        return choice
    if name == "mps" and not torch.backends.mps.is_available():
        problem = "this machine has no Metal GPU that torch can use"
    elif name.startswith("cuda"):
        first, number = _first_gpu(), name.partition(":")[2]
        if not number or not _gpu_count():
            if first.device != CPU:
                return Choice(first.device, asked)
            problem = first.reason
        elif int(number) >= _gpu_count():
            problem = f"the last GPU that torch finds is cuda:{_gpu_count() - 1}"
        else:
            name, problem = f"cuda:{int(number)}", gpus.architecture_problem(int(number))
    if problem:
        raise InputError(f"{asked}, but {problem}. device=cpu runs without a GPU")
    return Choice(torch.device(name), asked)


@cache
def _warn_once(reason: str) -> None:
    log.warning("running on the CPU, as %s. device=cpu silences this", reason)


def pick_device(name: str) -> torch.device:
    """`choose_device`, with a warning if a GPU is left idle."""
    choice = choose_device(name)
    if choice.idle_gpu:
        _warn_once(choice.reason)
    return choice.device


def with_index(device: torch.device) -> torch.device:
    """As a tensor there names it."""
    if device.index is not None or device.type not in ("cuda", "mps"):
        return device
    return torch.device(device.type, torch.cuda.current_device() if device.type == "cuda" else 0)


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple's GPU"
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()


def synchronize(device: torch.device) -> None:
    """Waits until the device has done all that it was given."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def has_bf16(device: torch.device) -> bool:
    """Whether it is a GPU with bf16 in hardware: Ampere or later, or AMD's."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8


def has_fp16(device: torch.device) -> bool:
    """Whether it is a GPU whose tensor cores have only float16: Volta or Turing."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] == 7


def precision(device: torch.device) -> torch.dtype:
    """The type in which the network's products are made there now."""
    if has_bf16(device):
        return torch.bfloat16 if fast_paths.allowed("bf16") else torch.float32
    return torch.float16 if has_fp16(device) and fast_paths.allowed("fp16") else torch.float32


def reduced_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Autocast to that type."""
    if (dtype := precision(device)) == torch.float32:
        return nullcontext()
    # A cached cast would be frozen into a CUDA graph, which would then miss new weights.
    return torch.autocast(device.type, dtype, cache_enabled=False)


def available_cores() -> int:
    """The cores that affinity and a container's quota leave to this process."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, round(min([cores, *cgroups.core_limits()])))


@contextmanager
def on_threads(threads: int) -> Iterator[None]:
    """Inside, torch and the native layers use this many."""
    if not isinstance(threads, int) or not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {threads!r}")
    before = torch.get_num_threads()
    if threads == before:
        yield
        return
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def use_threads(threads: int) -> None:
    """Sets up a process that will run the network."""
    torch.set_num_threads(threads)
    if sys.platform == "linux":
        # Left alone, glibc returns each batch's activations to the system and faults them back in.
        trim_threshold, mmap_threshold = -1, -3
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
            ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
