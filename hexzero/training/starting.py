"""The start of a run: every check, and all that is made before its folder is touched."""

import itertools
import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch

from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import InputError
from hexzero.base.seeds import derive_seed
from hexzero.config.base import differences, parse
from hexzero.config.run import FIXED_KEYS, TrainConfig
from hexzero.devices.device import CPU, use_threads
from hexzero.learning.learner import Learner
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.conversion import normalise
from hexzero.nn.growth import grow
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.probe.running import checked_paths
from hexzero.resources.cards import check_sharing
from hexzero.resources.cores import Resources, plan_resources
from hexzero.resources.memory import check_memory
from hexzero.runs.config_file import NAME, is_edited
from hexzero.runs.directory import run_manifest
from hexzero.runs.sources import Sources
from hexzero.training.callbacks import Callback, build_callbacks

log = logging.getLogger(__name__)


def run_path(config: TrainConfig) -> Path:
    """If the settings name none, it claims a folder under runs/ that no other run has."""
    if named := config.resume or config.run_dir:
        return Path(named).expanduser()
    name = f"{config.game.name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count():
        path = Path("runs", f"{name}-{attempt}" if attempt else name)
        path.parent.mkdir(exist_ok=True)
        try:
            path.mkdir()
        except FileExistsError:
            continue
        return path
    raise AssertionError


def _check_resumable(config: TrainConfig) -> None:
    assert config.resume
    path = Path(config.resume).expanduser()
    if config.run_dir and Path(config.run_dir).expanduser().resolve() != path.resolve():
        raise InputError("run_dir cannot differ from resume; init_from starts a new run")
    manifest = run_manifest(path)
    old, new = (
        settings.model_dump(include=set(FIXED_KEYS))
        for settings in (parse(TrainConfig, manifest.config), config)
    )
    if changes := differences(old, new):
        edited = f" (its {NAME} was edited)" * is_edited(path, manifest)
        raise InputError(
            f"a resumed run cannot change {changes}{edited}; init_from starts a new run"
        )


def _first_network(spec: NetworkSpec, init_from: str | None) -> Network:
    network = Network(spec)
    if init_from is not None:
        source, _ = load_checkpoint(checkpoint_named(init_from, spec.game.name))
        old = source.spec.model
        if old.unnormalised and old.conv == "direction" and spec.model.block == "normalised":
            log.warning("init_from=%s changes its block, and plays worse until trained", init_from)
            source = normalise(source)
        try:
            grow(source, network)
        except InputError as error:
            raise InputError(f"init_from={init_from} does not fit this run: {error}") from None
    return network


def _require_backend(config: TrainConfig) -> None:
    if config.selfplay.backend != "ray":
        return
    from hexzero.selfplay import ray_cluster  # noqa: F401  (it says so if Ray is missing)

    if (index := config.device.partition(":")[2]) and config.selfplay.gpus_per_worker != 0:
        raise InputError(
            f"device={config.device} cannot hold Ray's workers to that GPU, as Ray hands out all "
            f"that it sees. Use device=cuda, and CUDA_VISIBLE_DEVICES={index} in the environment"
        )


def _checked_resources(config: TrainConfig) -> Resources:
    resources = plan_resources(config)
    check_sharing(config, resources)
    check_memory(config, resources)
    return resources


def _parts(config: TrainConfig, named: Collection[str]) -> tuple[list[Callback], Sources, Network]:
    """Those that do not depend on the machine."""
    callbacks = build_callbacks(config.callbacks)
    if config.resume:
        _check_resumable(config)
    sources = Sources(config, named)
    spec = NetworkSpec.of(config)
    torch.manual_seed(derive_seed(config.seed, "weights"))
    return callbacks, sources, _first_network(spec, sources.init_from)


def check_startable(config: TrainConfig, here: bool) -> None:
    """Raises what would stop a run at its start. `here` is whether it is to run on this machine."""
    _require_backend(config)
    if here:
        _checked_resources(config)
    *_, network = _parts(config, ())
    Learner(network, config.learner, CPU, config.seed)


@dataclass(frozen=True)
class Start:
    resources: Resources
    sources: Sources
    callbacks: list[Callback]
    learner: Learner
    began: float  # on the monotonic clock


@contextmanager
def starting(config: TrainConfig, named: Collection[str]) -> Iterator[Start]:
    """Inside, the process has the run's threads and fast paths. `named` is as for `Sources`."""
    began, threads = time.monotonic(), torch.get_num_threads()
    _require_backend(config)
    resources = _checked_resources(config)
    use_threads(resources.learner_threads)
    try:
        callbacks, sources, network = _parts(config, named)
        probing = time.monotonic()
        with checked_paths(config, resources.device):
            learner = Learner(network, config.learner, resources.device, config.seed)
            # The probe and the optimiser's imports would take all of a short run's budget.
            began += time.monotonic() - probing
            yield Start(resources, sources, callbacks, learner, began)
    finally:
        torch.set_num_threads(threads)
