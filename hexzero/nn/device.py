"""Choosing a device, and what follows from the choice."""

import ctypes
import os
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

import torch

from hexzero.errors import InputError


def pick_device(name: str) -> torch.device:
    """`auto` takes CUDA when there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name != "cpu" and (kind != "cuda" or not (index or "0").isdecimal()):
        raise InputError(f"unknown device {name!r}: choose auto, cpu, cuda or cuda:N")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        reason = "finds no such GPU" if torch.version.cuda else "was built without CUDA"
        raise InputError(f"device={name} was asked for, but this torch {reason}; use device=cpu")
    return torch.device(name)


def reduced_precision(device: torch.device) -> AbstractContextManager[Any]:
    """bf16 autocast on GPUs that have it in hardware."""
    if device.type != "cuda" or not torch.cuda.is_bf16_supported(including_emulation=False):
        return nullcontext()
    # A cached cast would be frozen into a CUDA graph, which would then miss new weights.
    return torch.autocast("cuda", torch.bfloat16, cache_enabled=False)


def available_cores() -> int:
    """The cores that affinity and a container's quota leave to this process."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, max(1, round(int(quota) / int(period))))
    return cores


def use_threads(threads: int) -> None:
    """Sets up a process that will run the network."""
    torch.set_num_threads(threads)
    if sys.platform == "linux":
        # Left alone, glibc returns each batch's activations to the system and faults them back in.
        trim_threshold, mmap_threshold = -1, -3
        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
            ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
