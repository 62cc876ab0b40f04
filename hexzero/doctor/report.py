"""Whether this machine can run a recipe, and on which of the fast paths."""

import importlib.metadata
import platform
from collections.abc import Iterator

import torch
from packaging.requirements import Requirement

from hexzero._core import kernel_name
from hexzero.base.bundled import VERSION
from hexzero.base.errors import InputError
from hexzero.config.run import TrainConfig
from hexzero.devices import fast_paths, gpus
from hexzero.devices.device import Choice, choose_device
from hexzero.doctor.trial import run_trial
from hexzero.nn.spec import NetworkSpec
from hexzero.probe.checks import PLAIN, REFERENCE, Check, one_line
from hexzero.probe.running import failed_paths, probe
from hexzero.resources import memory
from hexzero.resources.cards import check_sharing
from hexzero.resources.cores import plan_resources

PACKAGES = ("torch", "triton", "numpy")


def _installed(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _versions() -> Check:
    """Fails if a package is not of a version that hexzero asks for."""
    found = [f"hexzero {VERSION}", f"Python {platform.python_version()}"]
    found += [f"{name} {version}" for name in PACKAGES if (version := _installed(name))]
    found += [f"CUDA {torch.version.cuda}"] if torch.version.cuda else []
    found += [f"driver {driver}" for _, driver in gpus.installed()[:1]]
    found += [f"{kernel_name()} kernels", platform.platform()]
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


def examine(config: TrainConfig, full: bool = False) -> tuple[torch.device | None, Iterator[Check]]:
    """The device, or None if the one asked for cannot be used, and the checks as they are made."""
    try:
        choice = choose_device(config.device)
    except InputError as error:
        return None, iter([_versions(), Check("device", False, str(error))])
    return choice.device, _checks(config, choice, full)


def _checks(config: TrainConfig, choice: Choice, full: bool) -> Iterator[Check]:
    yield _versions()
    yield (device := _device(config, choice))
    spec = NetworkSpec.of(config)
    paths = probe(spec, choice.device, {*config.without, *fast_paths.switched_off()})
    try:
        room = _memory(config, choice.device)
    except RuntimeError as error:  # the GPU is full, or another process has it to itself
        room = Check("memory", False, one_line(str(error)))
    yield from (room, *paths)
    if full and device.ok and room.ok and paths[-1].name not in (REFERENCE, PLAIN):
        yield from run_trial(config, choice.device, [*failed_paths(paths)])
