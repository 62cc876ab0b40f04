"""A network with a search."""

import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch

from hexzero._core import SearchOptions, SearchPool, State, describe_search_settings
from hexzero.base.errors import InputError
from hexzero.config.device import FastPath
from hexzero.devices import fast_paths
from hexzero.devices.device import on_threads, pick_device
from hexzero.games import Move, traits
from hexzero.games.limits import MAX_SIMULATIONS as ENDLESS
from hexzero.games.limits import Limits
from hexzero.games.mcts import Report, SearchResult, search_options
from hexzero.inference.driving import BATCH_NODES, drive
from hexzero.inference.export import Export
from hexzero.inference.lanes import make_lane
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.network import Network
from hexzero.players.clock import LEAST_SECONDS, Allowance, TimedPlayer
from hexzero.probe.running import paths_to_avoid

MAX_SIMULATIONS = 1_000_000
GLANCE_SHARE = 0.1  # of a timed move, to see whether the game is decided
DECIDED_VALUE = 0.95
LEAF_SOLVER_NODES = 100
SOLVER_NODES_A_SECOND = 10_000  # gives the root's solver about a tenth of a timed search
LEAST_SOLVER_NODES = 2000  # in HeXO, where fewer miss forced wins that there is time to find
BRIEF_SECONDS = 0.25  # too few of HeXO's simulations to share among 16 moves
REPORT_SECONDS = 0.25
NO_SOLVER = {"solver_nodes": 0, "root_solver_nodes": 0, "defend": False}


def options_within(bounds: Limits, leaves_at_once: int = 1, solver: bool = False) -> dict[str, Any]:
    """The search options that suit these limits, and a game that has a `solver` of forced wins."""
    count = ENDLESS if bounds.simulations is None else bounds.simulations
    long = count > 256
    solver_nodes = 100 * min(count, 1000)
    considered = 16 if long else min(8, max(2, count // 4))
    if bounds.seconds and long:
        solver_nodes = int(min(bounds.seconds, 100) * SOLVER_NODES_A_SECOND)
        if solver and bounds.seconds < BRIEF_SECONDS:
            solver_nodes, considered = max(solver_nodes, LEAST_SOLVER_NODES), 8
    return {
        "simulations": count,
        "seconds": bounds.seconds or 0,
        "memory": bounds.memory,
        "considered": considered,
        # The values of a longer search deserve more weight against the prior.
        "c_scale": 0.3 if count >= 64 else 0.1,
        "q_floor": 0.1,
        "tactics": count > 0,
        "solver_nodes": LEAF_SOLVER_NODES,
        "root_solver_nodes": solver_nodes,
        "defend": True,
        "transpositions": True,
        "parallel": leaves_at_once if long else 1,  # short searches are batched over games
        "cache": min(4 * count, 1 << 15),
    }


class NetworkPlayer(TimedPlayer):
    """Searches for `simulations`, or for `seconds` a turn if that is above 0.

    No simulations is the raw policy, without tactics. With `solver` off it has no solver in any
    game, so that its score is the network's. `options` are search options, and override the
    choices made here. choose() and think() go on from the tree of the last call, if it holds
    their position. It searches with an export of `network`, which it leaves as it is: see
    refresh(). One thread at a time may use a player.
    """

    analyzes = True

    def __init__(
        self,
        network: Network,
        simulations: int = 64,
        seconds: float = 0,
        seed: int = 0,
        device: str = "auto",
        threads: int = 1,
        name: str = "network",
        *,
        solver: bool = True,
        without: Sequence[FastPath] = (),
        **options: Any,
    ) -> None:
        search_options(simulations=simulations, seconds=seconds, **options)
        if simulations > MAX_SIMULATIONS:
            raise InputError(f"simulations must be from 0 to {MAX_SIMULATIONS}, not {simulations}")
        super().__init__(seconds)
        self.name, self.network, self.simulations = name, network, simulations
        self.start: State = network.spec.game.start()
        self._options = options if solver else NO_SOLVER | options
        self._threads, self._device = threads, pick_device(device)
        self._without = paths_to_avoid(network.spec, self._device, fast_paths.named(without))
        try:
            with self._at_work():
                self._export = Export(network, self._device, precise=not (simulations or seconds))
                self._lane = make_lane(self._export)
        except (torch.AcceleratorError, torch.OutOfMemoryError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(
                f"{self._device} is not free: {cause}. device=cpu does without"
            ) from None
        # One core is as quick on one leaf as on several.
        alone = threads == 1 and self._device.type == "cpu"
        self._leaves_at_once = 1 if alone else 8 * min(threads, 16)
        self._counts = False  # even against a clock
        self._random = random.Random(seed)
        self._pools: dict[bool, SearchPool] = {}

    @contextmanager
    def _at_work(self) -> Iterator[None]:
        """The process has the player's threads and fast paths only for this long."""
        with on_threads(self._threads), fast_paths.without(self._without) as off:
            yield
        self._without = frozenset(off)  # with any that it has given up

    def refresh(self) -> None:
        """Takes up the weights that `network` has now, and forgets what it found with others."""
        with self._at_work():
            self._export.refresh(weights_of(self.network))
        self._pools.clear()

    def cap(self, seconds: float) -> None:
        self._counts = self._counts or not self._own_seconds
        super().cap(seconds)

    @property
    def interleaves(self) -> bool:  # type: ignore[override]
        """Timed searches are not batched, and keep their tree if games come one at a time."""
        return not self.timed

    def check_game(self, state: State) -> None:
        if state.game != self.start.game:
            raise InputError(f"{self.name} was trained on {self.start.game}, not {state.game}")

    def _options_within(self, bounds: Limits) -> dict[str, Any]:
        chosen = options_within(bounds, self._leaves_at_once, traits(self.start).solver)
        return chosen | self._options

    @property
    def search(self) -> dict[str, Any]:
        """What choose() searches with, for JSON. A clock's solver budget is a whole turn's."""
        chosen = self._options_within(self.limits)
        settings = {
            name: chosen.get(name, declared["default"])
            for name, declared in describe_search_settings().items()
        }
        ends = {"simulations": self.limits.simulations, "seconds": self.limits.seconds}
        limit = {name: end for name, end in ends.items() if end is not None}
        solves = settings["tactics"] and (settings["solver_nodes"] or settings["root_solver_nodes"])
        return limit | {"solver": bool(solves)} | settings | self._options

    def _pool(self, bounds: Limits, extra_seconds: float) -> SearchPool:
        chosen = {"extra_seconds": extra_seconds} | self._options_within(bounds)
        options = SearchOptions(**chosen)
        vary = bounds.simulations != 0  # the raw policy sees a position as it is
        if vary not in self._pools:
            encoder = self.network.spec.encoder
            self._pools[vary] = SearchPool(self.start, encoder, options, vary, self._threads)
        self._pools[vary].configure(options)
        return self._pools[vary]

    def _run(
        self,
        states: Sequence[State],
        bounds: Limits,
        *,
        move_only: bool,
        keep_tree: bool = False,
        extra_seconds: float = 0,
        report: Report | None = None,
    ) -> list[SearchResult]:
        for state in states:
            self.check_game(state)
        pool = self._pool(bounds, extra_seconds)
        seeds = [self._random.getrandbits(64) for _ in states]
        pool.start(states, seeds, move_only, keep_tree, not move_only, bounds.stop)
        report_at = time.monotonic() + REPORT_SECONDS

        def so_far() -> list[SearchResult]:
            return [SearchResult(**fields) for fields in pool.results(so_far=True)]

        def after_batch() -> bool:
            nonlocal report_at
            if report is not None and time.monotonic() >= report_at:
                report(so_far()[0])
                report_at = time.monotonic() + REPORT_SECONDS
            return bounds.stop.is_set() and pool.has_results

        with self._at_work():
            drive([(pool, self._lane)], BATCH_NODES[self._device.type], after_batch)
        return so_far()

    def _bounds(self, simulations: int | None = None, seconds: float | None = None) -> Limits:
        return Limits(simulations, seconds, stop=self._stop or threading.Event())

    @property
    def limits(self) -> Limits:
        counts = self._counts or not self.seconds
        return Limits(self.simulations if counts else None, self.seconds or None)

    def think(self, state: State, limits: Limits, report: Report | None = None) -> SearchResult:
        return self._run([state], limits, move_only=False, keep_tree=True, report=report)[0]

    def analyze(
        self, states: Sequence[State], simulations: int | None = None
    ) -> list[SearchResult]:
        """Searches each state afresh, forced moves too, so that every result has a value."""
        if simulations is None and self.seconds:
            bounds = self._bounds(self.limits.simulations, self.seconds)
            return [self._run([state], bounds, move_only=False)[0] for state in states]
        bounds = self._bounds(self.simulations if simulations is None else simulations)
        return self._run(states, bounds, move_only=False)

    def choose_many(self, states: Sequence[State]) -> list[Move]:
        if self.timed:
            return [self.choose(state) for state in states]
        results = self._run(states, self._bounds(self.simulations), move_only=True)
        return [result.move for result in results]

    def _move(self, state: State, allowance: Allowance | None) -> Move:
        def search(bounds: Limits, extra: float = 0) -> SearchResult:
            [result] = self._run(
                [state], bounds, move_only=True, keep_tree=True, extra_seconds=extra
            )
            return result

        if allowance is None or self._counts:
            seconds = allowance.usual if allowance else None
            return search(self._bounds(self.simulations, seconds)).move
        bounds, began = self._bounds(seconds=allowance.usual), time.monotonic()
        # Where there is a solver of forced wins, its proofs say when a game is decided.
        if not traits(state).solver:
            glance = search(replace(bounds, seconds=GLANCE_SHARE * allowance.usual))
            # A forced move has a value of NaN, and needs no more thought either.
            if not abs(glance.value) < DECIDED_VALUE:
                return glance.move
        left = max(LEAST_SECONDS, allowance.usual - (time.monotonic() - began))
        return search(replace(bounds, seconds=left), allowance.most - allowance.usual).move
