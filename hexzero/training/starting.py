"""What a run starts from: a new folder, old weights, or its own last save."""

import itertools
import time
from pathlib import Path

import torch

from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import InputError
from hexzero.config import TrainConfig, differences, parse
from hexzero.config.run import FIXED_KEYS
from hexzero.learning.learner import Learner
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.growth import grow
from hexzero.nn.network import Network, NetworkSpec
from hexzero.resources.cores import plan_resources
from hexzero.resources.memory import check_memory
from hexzero.runs.config_file import NAME, is_edited
from hexzero.runs.directory import run_manifest
from hexzero.runs.sources import Sources
from hexzero.training.callbacks import build_callbacks
from hexzero.training.supply import require_backend


def new_run_path(config: TrainConfig) -> Path:
    """Claims a folder under runs/ that no other run has."""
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


def check_resumable(config: TrainConfig) -> None:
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


def first_network(spec: NetworkSpec, init_from: str | None) -> Network:
    network = Network(spec)
    if init_from is not None:
        source, _ = load_checkpoint(checkpoint_named(init_from, spec.game.name))
        try:
            grow(source, network)
        except InputError as error:
            raise InputError(f"init_from={init_from} does not fit this run: {error}") from None
    return network


def check_startable(config: TrainConfig, here: bool = True) -> None:
    """Raises what would stop a run at its start. `here` is whether it is to run on this machine."""
    require_backend(config)
    build_callbacks(config.callbacks)
    spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
    if here:
        check_memory(config, plan_resources(config))
    if config.resume:
        check_resumable(config)
    network = first_network(spec, Sources(config).init_from)
    Learner(network, config.learner, torch.device("cpu"), config.seed)
