"""Whether this machine can run a recipe, and on which of the fast paths."""

import importlib.metadata
import platform
from dataclasses import asdict
from typing import Any

import torch
from packaging.requirements import Requirement

import hexzero
from hexzero import _core
from hexzero.config import TrainConfig
from hexzero.errors import InputError
from hexzero.nn import fast_paths, gpus
from hexzero.nn.device import Choice, choose_device
from hexzero.nn.spec import NetworkSpec
from hexzero.probe.checks import Check, one_line
from hexzero.probe.running import probe
from hexzero.training import memory
from hexzero.training.cards import check_sharing
from hexzero.training.resources import plan_resources

PACKAGES = ("torch", "triton", "numpy")


def _installed(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _versions() -> Check:
    """Fails if a package is not of a version that hexzero asks for."""
    found = [f"hexzero {hexzero.__version__}", f"Python {platform.python_version()}"]
    found += [f"{name} {version}" for name in PACKAGES if (version := _installed(name))]
    found += [f"CUDA {torch.version.cuda}"] if torch.version.cuda else []
    found += [f"driver {driver}" for _, driver in gpus.installed()[:1]]
    found += [f"{_core.kernel_name()} kernels", platform.platform()]
    unmet = []
    asked = importlib.metadata.requires("hexzero") if _installed("hexzero") else None
    for need in map(Requirement, asked or []):
        version = _installed(need.name)
        if not (need.marker or (version and need.specifier.contains(version, prereleases=True))):
            unmet.append(f"{need} is needed, but {version or 'none'} is installed")
    return Check("versions", not unmet, "; ".join([*unmet, ", ".join(found)]))


def _device(config: TrainConfig, choice: Choice) -> Check:
    try:
        check_sharing(config, plan_resources(config, choice.device))
    except InputError as error:
        return Check("device", False, str(error))
    return Check("device", not choice.idle_gpu, str(choice))


def _memory(config: TrainConfig, device: torch.device) -> Check:
    try:
        totals = memory.check_memory(config, plan_resources(config, device))
    except InputError as error:
        return Check("memory", False, str(error))
    parts, ok = [], True
    for card, needed in totals.items():
        if card is None:
            room, where = memory.host_memory(), "the host's"
        else:
            room, where = gpus.free_bytes(card), f"cuda:{card}'s free"
        parts.append(f"{needed / 1e9:.1f} of {where} {room / 1e9:.1f} GB")
        ok &= needed <= room
    return Check("memory", ok, f"the run needs about {', and '.join(parts)}")


def _report(device: torch.device | None, checks: list[Check]) -> dict[str, Any]:
    return {
        "ok": all(check.ok for check in checks),
        "device": device and str(device),
        "checks": [asdict(check) for check in checks],
    }


def examine(config: TrainConfig) -> dict[str, Any]:
    """`ok` if every one of `checks` is. `device` is None if the one asked for cannot be used."""
    try:
        choice = choose_device(config.device)
    except InputError as error:
        return _report(None, [_versions(), Check("device", False, str(error))])
    checks = [_versions(), _device(config, choice)]
    spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
    paths = probe(spec, choice.device, {*config.without, *fast_paths.switched_off()})
    try:
        checks.append(_memory(config, choice.device))
    except RuntimeError as error:  # the GPU is full, or another process has it to itself
        checks.append(Check("memory", False, one_line(str(error))))
    return _report(choice.device, checks + paths)
