"""One measurement for each stage of the pipeline, on one core unless stated."""

import copy
import random
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

from hexzero._core import Replay, SearchOptions, SearchPool, SelfPlayOptions, SelfPlayPool, State
from hexzero.config.run import TrainConfig
from hexzero.devices.device import synchronize
from hexzero.games import nearby_moves
from hexzero.graphs.batch import Buffers, GraphBatch
from hexzero.inference.driving import BATCH_NODES, Lane, Outputs, Pool, drive, evaluate_in
from hexzero.inference.lanes import TorchLane
from hexzero.learning.learner import Learner
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.selfplay.worker import GAMES_IN_FLIGHT, Order, Recipe, Worker


def seconds_per_call(work: Callable[[], object], seconds: float) -> float:
    """The median of as many calls as fit, after one to warm up."""
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def after(seconds: float) -> Callable[[], bool]:
    deadline = time.perf_counter() + seconds
    return lambda: time.perf_counter() >= deadline


def midgame(start: State, stones: int, seed: int) -> State:
    """A random position that is not over. HeXO's stones are each within 2 of another.

    It has fewer stones if the rules would hardly allow so many.
    """
    rng, state = random.Random(seed), start.copy()
    for _ in range(4 * stones):
        if len(state.stones()) < stones:
            following = state.copy()
            following.play(rng.choice(nearby_moves(state)))
            state = state if following.is_terminal else following
    return state


@dataclass
class NullDevice:
    """Like a GPU, it serves its lanes in turn, and costs the host nothing."""

    latency: float = 0  # seconds a batch
    free_at: float = 0
    batches: int = 0


class NullLane:
    """Takes the batch as a network would, and answers with fixed noise once its device is done."""

    def __init__(self, buffers: Buffers, device: NullDevice) -> None:
        self._buffers, self._device = buffers, device
        self._noise = np.random.default_rng(0).uniform(-0.5, 0.5, 1 << 12).astype(np.float32)
        self._calls = 0

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self._buffers.reserve(graphs, nodes)
        pool.write(*self._buffers.arrays)
        self._size = graphs, nodes
        device = self._device
        self._ready = device.free_at = max(device.free_at, time.perf_counter()) + device.latency
        device.batches += 1

    def wait(self) -> Outputs:
        (graphs, nodes), self._calls = self._size, self._calls + 1
        if len(self._noise) < nodes + 1000:
            self._noise = np.resize(self._noise, 2 * nodes + 1000)
        if self._device.latency:
            time.sleep(max(0, self._ready - time.perf_counter()))
        noise = self._noise[37 * self._calls % 1000 :]
        return noise[:nodes], noise[:graphs]


def null_lane(start: State, encoder: str) -> Lane:
    features, compact, _ = start.encoder_format(encoder)
    return NullLane(Buffers(features, compact, pinned=False), NullDevice())


def search_seconds_per_leaf(roots: list[State], simulations: int, seconds: float) -> float:
    """The plain search, with each leaf's plain graph written into a batch."""
    options = SearchOptions(simulations=simulations, noise=1.0)
    pool, lane = SearchPool(roots[0], "plain", options), null_lane(roots[0], "plain")

    def search() -> int:
        leaves, at_once = 0, GAMES_IN_FLIGHT["cpu"]
        for first in range(0, len(roots), at_once):
            group = roots[first : first + at_once]
            pool.start(group, range(first, first + len(group)))
            leaves += drive([(pool, lane)], 1 << 15)
        return leaves

    return seconds_per_call(search, seconds) / search()


def selfplay_pool(config: TrainConfig, games: int) -> SelfPlayPool:
    search = SearchOptions(**config.search.model_dump(exclude={"cache"}))
    options = SelfPlayOptions(games=games, opening_moves=30)
    return SelfPlayPool([config.game.start()], config.encoder, search, options, 0)


def host_leaves_per_second(config: TrainConfig, seconds: float) -> float:
    """What one core can supply to a GPU: self-play with the default features and no network."""
    work = [(selfplay_pool(config, 1024), null_lane(config.game.start(), config.encoder))]
    drive(work, BATCH_NODES["cuda"], after(seconds / 2))
    began = time.perf_counter()
    return drive(work, BATCH_NODES["cuda"], after(seconds)) / (time.perf_counter() - began)


def quick_replay(config: TrainConfig, threads: int = 1) -> Replay:
    """Some games of the recipe's kind, played with no network and little search."""
    start, search = config.game.start(), config.search.model_copy(update={"simulations": 2})
    pool = selfplay_pool(config.model_copy(update={"search": search}), 16)
    pool.set_game_limit(16)
    drive([(pool, null_lane(start, config.encoder))], BATCH_NODES["cuda"])
    replay = Replay(start, config.encoder, threads)
    replay.add(pool.take_finished())
    return replay


@dataclass
class _Recorder:
    """Passes batches on to a lane, and keeps a copy of one when it is `wanted`."""

    lane: Lane
    buffers: Buffers
    wanted: bool = False
    nodes: int = 0
    kept: list[GraphBatch] = field(default_factory=list)

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self.nodes += nodes
        if self.wanted:
            self.wanted = False
            self.buffers.reserve(graphs, nodes)
            pool.write(*self.buffers.arrays)
            self.kept.append(self.buffers.batch.head(graphs, nodes))
        self.lane.start(pool, graphs, nodes)

    def wait(self) -> Outputs:
        return self.lane.wait()


def bare_seconds(lane: Lane, batch: GraphBatch, seconds: float) -> float:
    """One forward pass, on a batch that is already on the device."""
    evaluate_in(lane, batch)
    if not isinstance(lane, TorchLane):
        return seconds_per_call(lane.wait, seconds)

    def ten_passes() -> None:
        for _ in range(10):
            lane.forward()
        synchronize(lane.export.device)

    return seconds_per_call(ten_passes, seconds) / 10


@dataclass(frozen=True)
class SelfPlayRates:
    """Evaluations a second, in self-play with the cache off and of the bare network."""

    selfplay: float
    bare: float
    nodes: float  # in an evaluation
    batch: GraphBatch  # a typical one


def selfplay_rates(
    config: TrainConfig, network: Network, device: torch.device, threads: int, seconds: float
) -> SelfPlayRates:
    """The two take turns on the same batches, so a busy machine slows both."""
    search = config.search.model_copy(update={"cache": 0})
    worker = Worker(Recipe(network.spec, search, config.selfplay, str(device), threads, 0), 0)
    recorders = [_Recorder(lane, network.spec.buffers()) for _, lane in worker.work]
    worker.work = [(pool, r) for (pool, _), r in zip(worker.work, recorders, strict=True)]
    worker.open_all_slots()
    worker.play(Order(0, weights_of(network), [{}], seconds))
    first_nodes, evaluations, playing, bare = sum(r.nodes for r in recorders), 0, 0.0, 0.0
    for _ in range(8):
        recorders[0].wanted, before = True, sum(r.nodes for r in recorders)
        began = time.perf_counter()
        evaluations += worker.play(Order(0, None, [{}], seconds / 8)).evaluations
        playing += time.perf_counter() - began
        batch, nodes = recorders[0].kept.pop(), sum(r.nodes for r in recorders) - before
        bare += bare_seconds(recorders[0].lane, batch, seconds / 16) * nodes / len(batch.x)
    nodes = sum(r.nodes for r in recorders) - first_nodes
    return SelfPlayRates(evaluations / playing, evaluations / bare, nodes / evaluations, batch)


def learner_seconds_per_sample(
    config: TrainConfig,
    network: Network,
    replay: Replay,
    device: torch.device,
    seconds: float,
) -> float:
    learner = Learner(copy.deepcopy(network), config.learner, device, 0)
    return seconds_per_call(lambda: learner.train(replay, 0), seconds) / learner.batch_size


@torch.no_grad()
def forward_seconds(network: Network, batch: GraphBatch, seconds: float) -> float:
    """Of calling the module, which runs layer by layer in float32."""
    return seconds_per_call(lambda: network(batch), seconds)


def default_network(config: TrainConfig) -> Network:
    torch.manual_seed(0)
    return Network(NetworkSpec.of(config))
