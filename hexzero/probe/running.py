"""Runs the checks in child processes, and switches off what fails."""

import json
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import get_args

import torch

from hexzero.base.errors import InputError
from hexzero.config.device import FastPath
from hexzero.config.network import ModelConfig
from hexzero.config.run import TrainConfig
from hexzero.devices import fast_paths, gpus
from hexzero.devices.device import CPU, with_index
from hexzero.nn.spec import NetworkSpec
from hexzero.probe import verdicts
from hexzero.probe.checks import (
    GPU_PATHS,
    MARK,
    PLAIN,
    REFERENCE,
    Check,
    check_names,
    one_line,
    run_checks,
)
from hexzero.probe.comparison import stand_in_for
from hexzero.probe.verdicts import Failures

# The child takes this process's import path, so that it checks the very same code.
PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from hexzero.probe.checks import serve; serve()"
PATIENCE = 300.0  # seconds for one child, in which Triton compiles its kernels

log = logging.getLogger(__name__)

_lock = threading.Lock()
_avoided: dict[Hashable, frozenset[FastPath]] = {}
_settled: list[TrainConfig] = []  # the runs under way, whose choice of paths their players share


def _ask_child(*question: object) -> tuple[list[Check], str]:
    """The checks that it finished, and what became of it."""
    command = [sys.executable, "-c", PROGRAM, *map(str, sys.path)]
    try:
        child = subprocess.run(
            command, input=pickle.dumps(question), capture_output=True, timeout=PATIENCE
        )
    except subprocess.TimeoutExpired as error:
        output, fate = error.stdout or b"", f"it hung for {PATIENCE:g} s"
    else:
        output, status = child.stdout, child.returncode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        last_words = child.stderr.decode(errors="replace").strip().splitlines()[-1:]
        fate = one_line(": ".join([f"it ended its process ({cause})", *last_words]))
    lines = [line for line in output.decode(errors="replace").splitlines() if line.startswith(MARK)]
    return [Check(**json.loads(line.removeprefix(MARK))) for line in lines], fate


def _ask_here(
    spec: NetworkSpec, device: torch.device, names: list[str], off: set[FastPath]
) -> tuple[list[Check], str]:
    with fast_paths.without(off), torch.inference_mode(False), torch.enable_grad():
        return list(run_checks(spec, device, names)), ""


def failed_paths(checks: Iterable[Check]) -> Failures:
    failures = {check.name: check.detail for check in checks if not check.ok}
    return {path: failures[path] for path in get_args(FastPath) if path in failures}


def _check_each(
    ask: Callable[..., tuple[list[Check], str]],
    spec: NetworkSpec,
    device: torch.device,
    without: Collection[FastPath],
) -> list[Check]:
    """After a failure it asks again for the rest, without that path."""
    names, checks = check_names(device), list[Check]()
    while left := names[len(checks) :]:
        finished, fate = ask(spec, device, left, {*without, *failed_paths(checks)})
        if not finished:
            return [*checks, Check(REFERENCE, False, fate)]
        checks += finished[1:]
        if finished[-1].ok and len(checks) < len(names):
            checks.append(Check(names[len(checks)], False, fate))
        if checks[-1].name == PLAIN:  # the others are no use without it
            break
    return checks


def probe(spec: NetworkSpec, device: torch.device, without: Collection[FastPath]) -> list[Check]:
    """A check of each fast path, in a new child after each failure."""
    spec = stand_in_for(spec)
    place = verdicts.place_of(spec, device, without)  # first, as it refuses strangers' modules
    checks = _check_each(_ask_child, spec, device, without)
    if checks[-1].name not in (REFERENCE, PLAIN):
        verdicts.remember(place, failed_paths(checks))
    return checks


def _shut_to_a_child(device: torch.device) -> bool:
    if device.type != "cuda" or not torch.cuda.memory_reserved(device):
        return False
    return gpus.is_exclusive(with_index(device).index)


def _failures(
    spec: NetworkSpec, device: torch.device, without: Collection[FastPath], wary: bool = False
) -> Failures:
    """By the remembered verdict if there is one. The `wary` trust only a CPU's pass."""
    spec = stand_in_for(spec)
    if "__main__" in spec.user_modules():
        return _failures_here(spec, device, without, wary)
    known = verdicts.recall(verdicts.place_of(spec, device, without))
    if known is not None and (not wary or (device == CPU and not known)):
        return known
    if _shut_to_a_child(device):
        if known is not None:
            return known
        reason = "it cannot be checked while this process has the GPU to itself"
        return _failures(spec, CPU, without) | dict.fromkeys(GPU_PATHS, reason)
    checks = probe(spec, device, without)
    if checks[-1].name == REFERENCE and spec.user_modules():
        return _failures_here(spec, device, without, wary)
    return _heeded(checks, device)


def _failures_here(
    spec: NetworkSpec, device: torch.device, without: Collection[FastPath], wary: bool
) -> Failures:
    """For classes that a child cannot import or run.

    A child tries the built-in network, to find the kernels that crash. Then this process tries
    the real one on the paths that are left, which also raises any error of the user's own.
    """
    built_in = spec.model_copy(update={"model": ModelConfig(channels=spec.model.channels)})
    failures = _failures(built_in, device, without, wary)
    return failures | _heeded(_check_each(_ask_here, spec, device, {*without, *failures}), device)


def _heeded(checks: list[Check], device: torch.device) -> Failures:
    last = checks[-1]
    if last.name == PLAIN:
        raise InputError(f"{device} cannot run the network: {last.detail}. device=cpu does without")
    if last.name == REFERENCE:
        log.warning("the fast paths are unchecked, as the probe could not run: %s", last.detail)
    return failed_paths(checks)


def paths_to_avoid(
    spec: NetworkSpec, device: torch.device, without: frozenset[FastPath]
) -> frozenset[FastPath]:
    """For a player: `without`, and those that fail. A process asks, and warns, only once."""
    if _settled or os.environ.get("HEXZERO_PROBE") == "0":
        return without
    key = stand_in_for(spec).model_dump_json(), device, without
    with _lock:
        if key not in _avoided:
            with fast_paths.without(without) as off:
                for path, reason in _failures(spec, device, without).items():
                    fast_paths.give_up(path, reason)
            _avoided[key] = frozenset(off)
    return _avoided[key]


@contextmanager
def checked_paths(config: TrainConfig, device: torch.device) -> Iterator[None]:
    """Inside, the process does without the paths that `config` lists, and those that fail."""
    spec = NetworkSpec.of(config)
    with fast_paths.without(config.without):
        # A long run is worth a new probe of its GPU, which also leaves the kernels compiled.
        if config.probe:
            failures = _failures(spec, device, fast_paths.switched_off(), wary=True)
            for path, reason in failures.items():
                fast_paths.give_up(path, reason)
        _settled.append(config)
        try:
            yield
        finally:
            _settled.remove(config)
