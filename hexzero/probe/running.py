"""Runs the checks in child processes, and switches off what fails."""

import hashlib
import json
import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import get_args

import torch

from hexzero import _core
from hexzero.config import TrainConfig
from hexzero.config.device import FastPath
from hexzero.errors import InputError
from hexzero.nn import fast_paths
from hexzero.nn.device import CPU, device_name
from hexzero.nn.spec import NetworkSpec
from hexzero.probe.checks import MARK, PLAIN, REFERENCE, Check, check_names, one_line
from hexzero.probe.comparison import stand_in_for

# The child takes this process's import path, so that it checks the very same code.
PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from hexzero.probe.checks import serve; serve()"
PATIENCE = 300.0  # seconds for one child, in which Triton compiles its kernels

log = logging.getLogger(__name__)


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


def failed_paths(checks: Iterable[Check]) -> dict[FastPath, str]:
    failures = {check.name: check.detail for check in checks if not check.ok}
    return {path: failures[path] for path in get_args(FastPath) if path in failures}


def _stand_in(config: TrainConfig, device: torch.device) -> NetworkSpec:
    spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
    return stand_in_for(spec, device)


def probe(config: TrainConfig, device: torch.device) -> list[Check]:
    """A check of each fast path. After a failure a new child goes on, without that path."""
    spec, names, checks = _stand_in(config, device), check_names(device), list[Check]()
    while left := names[len(checks) :]:
        off = {*config.without, *fast_paths.switched_off(), *failed_paths(checks)}
        finished, fate = _ask_child(spec, device, left, off)
        if not finished:
            return [*checks, Check(REFERENCE, False, fate)]
        checks += finished[1:]
        if finished[-1].ok and len(checks) < len(names):
            checks.append(Check(names[len(checks)], False, fate))
        if checks[-1].name == PLAIN:  # the others are no use without it
            break
    return checks


def _note_of_pass(config: TrainConfig) -> Path:
    """An empty file, whose name changes with anything that the CPU's checks depend on."""
    code = [Path(_core.__file__), *sorted(Path(fast_paths.__file__).parent.glob("*.py"))]
    facts = (
        [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in code],
        (str(torch.__version__), device_name(CPU), _core.kernel_names()),
        (_stand_in(config, CPU).model_dump_json(), sorted(fast_paths.switched_off())),
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return cache / "hexzero" / "probes" / hashlib.sha256(repr(facts).encode()).hexdigest()


def _give_up_failures(config: TrainConfig, device: torch.device) -> None:
    # A GPU's driver and compilers can change unseen, and its probe leaves the kernels compiled.
    note = _note_of_pass(config) if device == CPU else None
    with suppress(OSError):
        if note and note.exists():
            return
    checks = probe(config, device)
    for path, reason in failed_paths(checks).items():
        fast_paths.give_up(path, reason)
    last = checks[-1]
    if last.name == PLAIN:
        raise InputError(f"{device} cannot run the network: {last.detail}. device=cpu does without")
    if last.name == REFERENCE:
        log.warning("the fast paths are unchecked, as the probe could not run: %s", last.detail)
    if note and all(check.ok for check in checks):
        with suppress(OSError):  # it only saves a few seconds
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()


@contextmanager
def checked_paths(config: TrainConfig, device: torch.device) -> Iterator[None]:
    """Inside, the process does without the paths that `config` lists, and those that fail."""
    with fast_paths.without(config.without):
        if config.probe:
            _give_up_failures(config, device)
        yield
