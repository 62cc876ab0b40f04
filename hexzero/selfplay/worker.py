"""The self-play worker. The same one runs in the trainer, in a process and as a Ray actor."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from hexzero._core import Crew, SearchOptions, SelfPlayOptions, SelfPlayPool, State
from hexzero.base.seeds import derive_seed
from hexzero.base.storage import Arrays
from hexzero.config.device import FastPath
from hexzero.config.run import SelfPlayConfig
from hexzero.config.search import SearchConfig
from hexzero.devices import fast_paths
from hexzero.devices.device import pick_device
from hexzero.inference.driving import BATCH_NODES, Lane, drive
from hexzero.inference.export import Export
from hexzero.inference.lanes import make_lane
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.selfplay.games import join_games
from hexzero.selfplay.slots import Stagger, WeightLog

POOLS = {"cpu": 1, "cuda": 3, "mps": 3}  # each makes batches of its own games
GAMES_IN_FLIGHT = {"cpu": 32, "cuda": 1536, "mps": 384}  # at most
# About what fills a large GPU once for each pool. More games would only make each one last longer.
NODES_IN_FLIGHT = 240_000
SLOW_SECONDS = 2e-4  # a search that takes longer misses a batch: most often, a root's solver


def games_in_flight(spec: NetworkSpec, kind: str) -> int:
    """A worker's default on a kind of device, from the size of a graph after some random moves."""
    if kind == "cpu":
        return GAMES_IN_FLIGHT[kind]
    nodes = max(len(state.encode(spec.encoder)["x"]) for state in random_positions(spec, 30))
    return min(GAMES_IN_FLIGHT[kind], max(384, NODES_IN_FLIGHT // nodes // 192 * 192))


@dataclass(frozen=True)
class Recipe:
    """What stays the same for all of a run's workers."""

    spec: NetworkSpec
    search: SearchConfig
    selfplay: SelfPlayConfig
    device: str
    threads: int
    seed: int
    without: frozenset[FastPath] = field(default_factory=fast_paths.switched_off)


@dataclass(frozen=True)
class Order:
    step: int  # the learner's, when it published these weights
    weights: Arrays | None  # None if the worker has them already
    starts: list[dict[str, Any]]  # changes to the game's options, for new games to draw from
    seconds: float


@dataclass(frozen=True)
class Harvest:
    stream: int
    step: int  # the order's
    games: Arrays
    evaluations: int
    # For each game, the mean step of the weights that it was played with.
    steps: NDArray[np.int64] | None = None


class Worker:
    """Keeps games in flight from one order to the next.

    `stream` is unique within a run. It seeds the games, and with a game's number it identifies one.
    With `stand_in`, which makes a lane, it works as on a GPU but with those lanes.
    """

    def __init__(
        self, recipe: Recipe, stream: int, stand_in: Callable[[], Lane] | None = None
    ) -> None:
        self._recipe, self._stream = recipe, stream
        fast_paths.switch_off(recipe.without)
        self._device = pick_device(recipe.device)
        if self._device.type == "cuda" and self._device.index is not None:
            torch.cuda.set_device(self._device)  # or torch would also take memory on the first GPU
        self._export = Export(Network(recipe.spec), self._device)
        kind, config = "cuda" if stand_in else self._device.type, recipe.selfplay
        lanes = POOLS[kind]
        self._games = -(-(config.games or games_in_flight(recipe.spec, kind)) // lanes)
        self._batch_nodes = config.batch_nodes or BATCH_NODES[kind]
        options = SelfPlayOptions(
            games=self._games,
            opening_moves=config.opening_moves,
            stray_rate=config.stray_rate,
            td_lambda=config.td_lambda,
            resign_value=config.resign_value,
            play_out_rate=config.play_out_rate,
            finish=config.finish,
        )
        self._pools = [
            SelfPlayPool(
                [recipe.spec.game.start()],
                recipe.spec.encoder,
                SearchOptions(**recipe.search.model_dump()),
                options,
                derive_seed(recipe.seed, "selfplay", stream, lane),
                recipe.threads,
            )
            for lane in range(lanes)
        ]
        new_lane = stand_in or partial(make_lane, self._export)
        self.work = [(pool, new_lane()) for pool in self._pools]
        self._logs = [WeightLog(self._games) for _ in self._pools]
        self._staggers: list[Stagger] = []

    @property
    def open_slots(self) -> int:
        """How many of each pool's slots have been let start."""
        return self._staggers[0].open if self._staggers else self._games

    def begin(self, batches: int) -> None:
        """Gets ready to play against the clock, with games starting over this many batches."""
        self._staggers = [Stagger(pool, self._games, batches) for pool in self._pools]
        if len(self._pools) > 1:
            crew = Crew(self._recipe.threads)
            for pool in self._pools:
                pool.use_crew(crew, SLOW_SECONDS)

    def open_all_slots(self) -> None:
        """Ends the stagger, or does without it."""
        if not self._staggers:
            self.begin(1)
        for stagger in self._staggers:
            stagger.finish()

    def play(self, order: Order) -> Harvest:
        """Plays for `order.seconds`, and hands over the games that have finished."""
        deadline = time.monotonic() + order.seconds
        if not self._staggers:
            # A game fills about half of a board, and takes a batch for each simulation.
            moves = min(64, 1 + self._start(order.starts[0]).legal_move_count() // 2)
            self.begin(moves * max(1, self._recipe.search.simulations) * len(self._pools))
        harvest = self._play(order, lambda: time.monotonic() >= deadline)
        if time.monotonic() < deadline:  # every open slot has played its game
            self.open_all_slots()
        return harvest

    def play_round(self, order: Order, stop: Callable[[], bool]) -> Harvest:
        """Plays one game in each slot to its end, so that the clock has no part in the result.

        Every batch waits for all of its games, as a GPU's rounding may depend on a batch's shape.
        """
        for pool in self._pools:
            pool.set_game_limit(self._games)
        return self._play(order, stop)

    def _start(self, changes: dict[str, Any]) -> State:
        return self._recipe.spec.game.start(**changes)

    def _play(self, order: Order, stop: Callable[[], bool]) -> Harvest:
        if order.weights is not None:
            self._export.refresh(order.weights)
        starts = [self._start(changes) for changes in order.starts]
        for pool in self._pools:
            pool.set_starts(starts)
        batches = 0

        def after_batch() -> bool:
            nonlocal batches
            batches += 1
            for stagger in self._staggers:
                stagger.advance()
            return stop()

        evaluations = drive(self.work, self._batch_nodes, after_batch)
        turn = batches % len(self.work)  # the next order begins with the pool that is readiest
        self.work = self.work[turn:] + self.work[:turn]
        parts = [pool.take_finished() for pool in self._pools]
        steps = [
            log.stamp(order.step, batches, self.open_slots, part["numbers"])
            for log, part in zip(self._logs, parts, strict=True)
        ]
        for lane, part in enumerate(parts):
            part["numbers"] = part["numbers"] * len(parts) + lane
        games = join_games(parts)
        return Harvest(self._stream, order.step, games, evaluations, steps=np.concatenate(steps))
