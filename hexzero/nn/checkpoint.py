"""Checkpoints: weights with all that is needed to rebuild their network."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from hexzero.base.errors import DamagedFileError, InputError
from hexzero.base.parts import READY_MADE
from hexzero.base.storage import Arrays, Format
from hexzero.config.base import parse
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec

CHECKPOINT = Format("checkpoint", 2)

log = logging.getLogger(__name__)


def weights_of(network: torch.nn.Module) -> Arrays:
    """A copy, on the host."""
    return {name: t.detach().cpu().numpy().copy() for name, t in network.state_dict().items()}


def load_weights(network: torch.nn.Module, weights: Arrays) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def all_finite(arrays: Arrays) -> bool:
    return all(np.isfinite(array).all() for array in arrays.values())


def build_network(spec: NetworkSpec, weights: Arrays) -> Network:
    """Shapes are compared before any memory is given to what `spec` claims."""
    # A user's constructor may need real tensors, and they have vouched for it by importing it.
    own = set(spec.user_modules()) - {READY_MADE}
    with torch.random.fork_rng(devices=[]), torch.device("cpu" if own else "meta"):
        shapes = {name: tuple(t.shape) for name, t in Network(spec).state_dict().items()}
    if shapes != {name: array.shape for name, array in weights.items()}:
        raise InputError("the weights do not fit the model that is described")
    if not all_finite(weights):
        raise InputError("the weights hold NaN or infinity")
    with torch.random.fork_rng(devices=[]):
        network = Network(spec)
    load_weights(network, weights)
    return network


def save_checkpoint(path: Path, spec: NetworkSpec, weights: Arrays, **training: Any) -> None:
    if not all_finite(weights):
        raise InputError(f"refusing to write NaN or infinite weights to {path}")
    header = {**spec.model_dump(), "encoder_version": spec.batch.version, "training": training}
    CHECKPOINT.write(path, header, weights)


class Checkpoint(NamedTuple):
    network: Network  # its `spec` has the game, the encoder and the model's settings
    training: dict[str, Any]  # the step, games and minutes behind it


def _spec_of(header: dict[str, Any], version: int) -> NetworkSpec:
    written = header.pop("encoder_version", None) if version > 1 else 1
    spec = parse(NetworkSpec, header)
    if written != spec.batch.version:
        raise InputError(
            f"it needs version {written} of the {spec.encoder} encoder, "
            f"and this hexzero has version {spec.batch.version}"
        )
    return spec


def _read(path: Path) -> Checkpoint:
    version, header, weights = CHECKPOINT.read_versioned(path)
    training = header.pop("training", {})
    try:
        return Checkpoint(build_network(_spec_of(header, version), weights), training)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def run_checkpoints(run_dir: Path) -> list[Path]:
    """Oldest first."""
    paths = (run_dir / "checkpoints").glob("step-*.safetensors")
    return sorted((path for path in paths if path.stem[5:].isdecimal()), key=checkpoint_step)


def checkpoint_step(path: Path) -> int:
    return int(path.stem.removeprefix("step-"))


def load_checkpoint(path: str | Path) -> Checkpoint:
    """A network, and notes on its training, from a file or a run directory's newest good one."""
    path = Path(path).expanduser()
    if not path.is_dir():
        return _read(path)
    candidates = run_checkpoints(path)
    if not candidates:
        raise InputError(f"{path} is not a run directory with a checkpoint")
    for candidate in reversed(candidates[1:]):
        try:
            return _read(candidate)
        except DamagedFileError as error:
            log.warning("%s; using the checkpoint before it", error)
    return _read(candidates[0])
