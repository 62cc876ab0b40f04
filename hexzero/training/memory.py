"""About how much memory a run will need, so that one too large is refused before it starts."""

import os
import random
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from hexzero.config import TrainConfig
from hexzero.errors import InputError, RunError
from hexzero.evaluation.arena import GAMES_AT_ONCE
from hexzero.nn import cgroups
from hexzero.nn.batch import DEGREE
from hexzero.nn.inference import BATCH_NODES
from hexzero.nn.network import Network, NetworkSpec
from hexzero.selfplay.worker import games_in_flight
from hexzero.training.learner import BATCH_SIZE
from hexzero.training.resources import Resources

# What Python and torch take in each process, besides the libraries that processes share.
PROCESS_BYTES = {"cpu": 170e6, "mps": 400e6, "cuda": 1000e6}
MOVE_BYTES = 12  # a move with its logit or its target
TREE_NODE_BYTES = 100
STORED_SHARE = 1 / 3  # of a position's moves, that have a target worth storing
# Weights, average, gradient and optimiser state; and what orders, ratings and saves copy.
DEVICE_COPIES, HOST_COPIES = 7, 8


@dataclass(frozen=True)
class Need:
    bytes: float
    what: str
    keys: str  # the settings that it grows with
    on_device: bool = False


def _graph_size(spec: NetworkSpec) -> tuple[float, float]:
    """The mean nodes and moves of a position, over the start of a random game."""
    state, choose, sizes = spec.game.start(), random.Random(0).choice, list[tuple[int, int]]()
    while len(sizes) < 30 and not state.is_terminal:
        graph = state.encode(spec.encoder)
        sizes.append((len(graph["x"]), len(graph["moves"])))
        state.play(choose(graph["moves"]))
    nodes, moves = (sum(column) / len(sizes) for column in zip(*sizes, strict=True))
    return nodes, moves


def _weight_count(spec: NetworkSpec) -> int:
    """The built-in network is not built for this, since it may be what does not fit."""
    if spec.model.network:
        with torch.random.fork_rng(devices=[]):
            return sum(parameter.numel() for parameter in Network(spec).parameters())
    return (spec.model.blocks * 2 * (2 + DEGREE) + 4) * spec.model.channels**2


def needs(config: TrainConfig, resources: Resources) -> list[Need]:
    """On the trainer's machine, once the replay window is full."""
    spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
    kind, model, search = resources.device.type, config.model, config.search
    weights = 4 * _weight_count(spec)
    nodes, moves = _graph_size(spec)
    workers = 0 if config.selfplay.address else resources.workers
    players = workers + resources.trainer_plays
    games = config.selfplay.games or games_in_flight(spec, kind)

    # The fused layers keep one row for each node. Others also keep a copy for each neighbour.
    fused = model.conv == "direction" and model.channels % 16 == 0
    row = (2 if kind == "cuda" else 4) * model.channels
    rows = 6 + model.blocks * (3 if fused else 2 * (2 + DEGREE))
    batch = (config.learner.batch_size or BATCH_SIZE[kind]) * nodes * (200 + rows * row)
    leaves = min(config.selfplay.batch_nodes or BATCH_NODES[kind], games * nodes)
    tree_node, rated = TREE_NODE_BYTES + MOVE_BYTES * moves, config.evaluation
    tree = (search.simulations + search.cache) * tree_node
    match = tree_node * max(
        min(rated.final_games, GAMES_AT_ONCE) * rated.final_simulations,
        min(rated.games, GAMES_AT_ONCE) * rated.simulations * (rated.share > 0),
    )
    position = 2 * MOVE_BYTES + MOVE_BYTES * STORED_SHARE * moves

    sized, gpu = "model.channels or model.blocks", kind == "cuda"
    return [
        Need((1 + workers) * PROCESS_BYTES[kind], "the processes", "selfplay.workers"),
        Need(weights * (DEVICE_COPIES + 2 * players), "the model", sized, gpu),
        Need(weights * (HOST_COPIES + 2 * players), "copies of the model", sized),
        Need(batch, "a training batch", f"learner.batch_size, {sized}", gpu),
        Need(players * leaves * (4 + DEGREE) * row, "evaluation", "selfplay.batch_nodes", gpu),
        Need(players * games * tree, "the searches", "search.simulations or selfplay.games"),
        Need(match, "the matches", "evaluation.simulations or evaluation.final_simulations"),
        Need(config.replay.max_positions * position, "the replay window", "replay.max_positions"),
    ]


def host_needs(config: TrainConfig, resources: Resources) -> list[Need]:
    return [need for need in needs(config, resources) if not need.on_device]


def host_memory() -> int:
    """The machine's, or less if a container, a scheduler or ulimit says so."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [limit for limit in resource.getrlimit(resource.RLIMIT_AS)[:1] if limit > 0]
    return min(limits + cgroups.memory_limits())


def _require_room(parts: list[Need], room: int, where: str) -> None:
    total = sum(need.bytes for need in parts)
    if total > room:
        worst = max(parts, key=lambda need: need.bytes)
        raise InputError(
            f"this run needs about {total / 1e9:,.1f} GB of memory, and {where} has "
            f"{room / 1e9:,.1f} GB. The largest part is {worst.bytes / 1e9:,.1f} GB for "
            f"{worst.what}: lower {worst.keys}"
        )


def check_memory(config: TrainConfig, resources: Resources) -> None:
    _require_room(host_needs(config, resources), host_memory(), "this machine")
    if resources.device.type == "cuda":
        each = torch.cuda.get_device_properties(resources.device).total_memory
        gpus = max(1, len(resources.shared_gpus))
        parts = [need for need in needs(config, resources) if need.on_device]
        _require_room(parts, each * gpus, "the GPU")


@contextmanager
def naming_exhaustion() -> Iterator[None]:
    """For what the estimate has missed. torch's CPU allocator raises a plain RuntimeError."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        exhausted = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not (exhausted or "can't allocate memory" in str(error)):
            raise
        raise RunError(
            f"out of memory ({str(error).strip() or 'on the host'}). Lower learner.batch_size, "
            "selfplay.games or replay.max_positions, and resume from the last save"
        ) from error
