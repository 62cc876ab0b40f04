"""About how much memory a run will need, so that one too large is refused before it starts."""

import math
import os
import random
import resource
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from hexzero._core import State
from hexzero.base.errors import InputError, RunError
from hexzero.config.run import TrainConfig
from hexzero.devices import cgroups, fast_paths
from hexzero.devices.device import precision
from hexzero.evaluation.arena import GAMES_AT_ONCE
from hexzero.games import traits
from hexzero.inference.cuda_graphs import evaluation_bytes
from hexzero.inference.driving import BATCH_NODES
from hexzero.kernels import ops
from hexzero.learning.learner import BATCH_SIZE
from hexzero.nn.blocks.base import declared
from hexzero.nn.spec import NetworkSpec
from hexzero.resources import tracing
from hexzero.resources.cards import workers_by_card
from hexzero.resources.cores import Resources
from hexzero.selfplay.worker import POOLS, games_in_flight

# What Python and torch take in each process, besides the libraries that processes share.
PROCESS_BYTES = {"cpu": 170e6, "mps": 400e6, "cuda": 1000e6}
CONTEXT_BYTES = 500e6  # what CUDA takes on a card for each process
MOVE_BYTES = 12  # a move with its logit or its target
TREE_NODE_BYTES = 100
NODE_BYTES = 200  # in a learner's batch: its features, links, targets and losses
STORED_SHARE = 1 / 3  # of a position's moves, that have a target worth storing
# Weights, average, gradient and optimiser state; and what orders, ratings and saves copy.
DEVICE_COPIES, HOST_COPIES = 7, 8
LONGEST_GAME = 200  # stones. Self-play's games rarely last longer, whatever the rules allow
TRAINED_SPREAD = 0.82  # without a board, the size of trained play's graphs over random play's
GPU_SLACK = 1.4  # for padding, and the gaps between the allocator's blocks
GRAPH_POOL = 4  # times the largest batch's activations, as the pool grows by doubling


@dataclass(frozen=True)
class Need:
    bytes: float
    what: str
    keys: str  # the settings that it grows with
    card: int | None = None  # None is the host


def _sizes(start: State, encoder: str) -> list[tuple[int, int]]:
    """Nodes and moves through a random game that nobody wins, as between strong players."""
    state, choose, sizes = start, random.Random(0).choice, list[tuple[int, int]]()
    length = (
        min(LONGEST_GAME, start.legal_move_count() // 2) if traits(start).board else LONGEST_GAME
    )
    for _ in range(max(1, length)):
        graph, following = state.encode(encoder), state.copy()
        sizes.append((len(graph["x"]), len(graph["moves"])))
        following.play(choose(graph["moves"]))
        if following.is_terminal and following.winner is None:
            break
        state = state if following.is_terminal else following
    return sizes


def graph_size(config: TrainConfig) -> tuple[float, float]:
    """The mean nodes and moves of a position, in the stage of the run where they are most."""
    stages = [stage.games_for(config.game) for stage in config.curriculum]
    stages = [*filter(None, stages), config.starts(math.inf, 1)]
    starts = {str(changes): config.game.start(**changes) for games in stages for changes in games}
    sizes = {key: _sizes(start, config.encoder) for key, start in starts.items()}
    means = [np.concatenate([sizes[str(changes)] for changes in games]).mean(0) for games in stages]
    spread = 1 if traits(config.game.start()).board else TRAINED_SPREAD
    nodes, moves = (spread * np.max(means, 0)).tolist()
    return nodes, moves


def _fused_path(device: torch.device, channels: int) -> str:
    on_cpu = device.type == "cpu" and precision(device) == torch.float32
    if on_cpu and channels % 16 == 0 and fast_paths.allowed("cpu_kernels"):
        return "cpu_kernels"
    return "triton" if ops.fuses(device, channels) else ""


def batch_bytes(config: TrainConfig, device: torch.device, nodes: float) -> float:
    """The peak of a learner's step."""
    spec = NetworkSpec.of(config)
    model, network = config.model, tracing.shallow(spec, 1)
    known = declared(network.blocks[0], "fused_bytes") if network.built_in else {}
    if fused := known.get(_fused_path(device, model.channels)):
        per_node = model.channels * (fused[0] + fused[1] * model.blocks)
    else:
        per_node = tracing.learning_bytes(spec, nodes, precision(device))
    return nodes * (config.learner.batch_size or BATCH_SIZE[device.type]) * (NODE_BYTES + per_node)


def _leaf_bytes(spec: NetworkSpec, device: torch.device, nodes: float) -> float:
    """For each node of a search's batch."""
    if tracing.shallow(spec, 1).built_in:
        return evaluation_bytes(device, spec.model.channels)
    return tracing.searching_bytes(spec, nodes, precision(device))


def needs(config: TrainConfig, resources: Resources) -> list[Need]:
    """On the trainer's machine, once the network is trained and the replay window is full."""
    spec = NetworkSpec.of(config)
    kind, search, rated = resources.device.type, config.search, config.evaluation
    weights, (nodes, moves) = tracing.weight_bytes(spec), graph_size(config)
    workers = 0 if config.selfplay.address else resources.workers
    players = workers + resources.trainer_plays
    games = config.selfplay.games or games_in_flight(spec, kind)
    tree_node = TREE_NODE_BYTES + MOVE_BYTES * moves
    tree = (search.simulations + search.cache) * tree_node
    match = tree_node * max(
        min(rated.final_games, GAMES_AT_ONCE) * rated.final_simulations,
        min(rated.games, GAMES_AT_ONCE) * rated.simulations * (rated.share > 0),
    )
    position = 2 * MOVE_BYTES + MOVE_BYTES * STORED_SHARE * moves
    sized = "the network's size" if config.model.network else "model.channels or model.blocks"
    parts = [
        Need((1 + workers) * PROCESS_BYTES[kind], "the processes", "selfplay.workers"),
        Need(weights * (HOST_COPIES + 2 * players), "copies of the model", sized),
        Need(players * games * tree, "the searches", "search.simulations or selfplay.games"),
        Need(match, "the matches", "evaluation.simulations or evaluation.final_simulations"),
        Need(config.replay.max_positions * position, "the replay window", "replay.max_positions"),
    ]
    leaves = min(nodes * games / POOLS[kind], config.selfplay.batch_nodes or BATCH_NODES[kind])
    cards: Iterable[tuple[int | None, int]] = workers_by_card(config, resources).items()
    with fast_paths.without(config.without):
        for place, (card, count) in enumerate(cards or [(None, workers)]):
            device = resources.device if card is None else torch.device("cuda", card)
            processes = count + (place == 0)  # the trainer evaluates too, in its matches
            evaluation = processes * leaves * _leaf_bytes(spec, device, nodes)
            copies = 2 * processes + DEVICE_COPIES * (place == 0)
            parts.append(Need(weights * copies, "the model", sized, card))
            if card is not None:
                evaluation *= GRAPH_POOL
                parts.append(Need(processes * CONTEXT_BYTES, "CUDA", "selfplay.workers", card))
            parts.append(Need(evaluation, "evaluation", "selfplay.batch_nodes", card))
            if place == 0:
                batch = batch_bytes(config, device, nodes) * (1 if kind == "cpu" else GPU_SLACK)
                parts.append(Need(batch, "a training batch", f"learner.batch_size, {sized}", card))
    return parts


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


def check_memory(config: TrainConfig, resources: Resources) -> dict[int | None, float]:
    """Refuses a run that is too large for the host or for any one card. Gives each one's bytes."""
    parts, totals = needs(config, resources), dict[int | None, float]()
    for card in dict.fromkeys(need.card for need in parts):
        own = [need for need in parts if need.card == card]
        if card is None:
            _require_room(own, host_memory(), "this machine")
        else:
            _require_room(own, torch.cuda.get_device_properties(card).total_memory, f"cuda:{card}")
        totals[card] = sum(need.bytes for need in own)
    return totals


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
