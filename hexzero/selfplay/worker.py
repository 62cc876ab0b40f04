"""The self-play worker. The same one runs in the trainer, in a process and as a Ray actor."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hexzero import _core
from hexzero.config import SearchConfig, SelfPlayConfig
from hexzero.nn.checkpoint import load_weights
from hexzero.nn.device import pick_device
from hexzero.nn.inference import BATCH_NODES, drive, make_lane
from hexzero.nn.network import Network, NetworkSpec
from hexzero.seeds import derive_seed
from hexzero.selfplay.games import join_games
from hexzero.storage import Arrays

GAMES_IN_FLIGHT = {"cpu": 32, "cuda": 4096}


@dataclass(frozen=True)
class Recipe:
    """What stays the same for all of a run's workers."""

    spec: NetworkSpec
    search: SearchConfig
    selfplay: SelfPlayConfig
    device: str
    threads: int
    seed: int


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


class Worker:
    """Keeps games in flight from one order to the next.

    `stream` is unique within a run. It seeds the games, and with a game's number it identifies one.
    """

    def __init__(self, recipe: Recipe, stream: int) -> None:
        self._recipe, self._stream = recipe, stream
        self._device = pick_device(recipe.device)
        self._network = Network(recipe.spec)
        kind, config = self._device.type, recipe.selfplay
        lanes = 1 if kind == "cpu" else 2
        self._games = -(-(config.games or GAMES_IN_FLIGHT[kind]) // lanes)
        self._batch_nodes = config.batch_nodes or BATCH_NODES[kind]
        options = _core.SelfPlayOptions(
            games=self._games,
            opening_moves=config.opening_moves,
            stray_rate=config.stray_rate,
            td_lambda=config.td_lambda,
            resign_value=config.resign_value,
            play_out_rate=config.play_out_rate,
        )
        self._pools = [
            _core.SelfPlayPool(
                [recipe.spec.game.start()],
                recipe.spec.encoder,
                _core.SearchOptions(**recipe.search.model_dump()),
                options,
                derive_seed(recipe.seed, "selfplay", stream, lane),
                recipe.threads,
            )
            for lane in range(lanes)
        ]
        self.work = [(pool, make_lane(self._network, self._device)) for pool in self._pools]

    def play(self, order: Order) -> Harvest:
        """Plays for `order.seconds`, and hands over the games that have finished."""
        deadline = time.monotonic() + order.seconds
        return self._play(order, lambda: time.monotonic() >= deadline)

    def play_round(self, order: Order, stop: Callable[[], bool]) -> Harvest:
        """Plays one game in each slot to its end, so that the clock has no part in the result."""
        for pool in self._pools:
            pool.set_game_limit(self._games)
        return self._play(order, stop)

    def _play(self, order: Order, stop: Callable[[], bool]) -> Harvest:
        if order.weights is not None:
            load_weights(self._network, order.weights)
            if self._device.type == "cpu":
                self._network.pack()
        starts = [self._recipe.spec.game.start(**changes) for changes in order.starts]
        for pool in self._pools:
            pool.set_starts(starts)
        evaluations = drive(self.work, self._batch_nodes, stop)
        parts = [pool.take_finished() for pool in self._pools]
        for lane, part in enumerate(parts):
            part["numbers"] = part["numbers"] * len(parts) + lane
        return Harvest(self._stream, order.step, join_games(parts), evaluations)
