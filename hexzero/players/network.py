"""A network with a search."""

import random
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hexzero import _core
from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import Move
from hexzero.limits import Limits
from hexzero.mcts import Report, SearchResult, search_options
from hexzero.nn.device import pick_device
from hexzero.nn.inference import BATCH_NODES, drive, make_lane
from hexzero.nn.network import Network
from hexzero.players.base import BuiltInPlayer

MAX_SIMULATIONS = 1_000_000
FIRST_STONE_SHARE = 0.65  # of a two-stone turn's time; the second search starts with a warm cache
GLANCE_SHARE = 0.1  # of a timed move, to see whether the game is decided
DECIDED_VALUE = 0.95
LEAF_SOLVER_NODES = 100
SOLVER_NODES_A_SECOND = 10_000  # gives the root's solver about a tenth of a timed search


class NetworkPlayer(BuiltInPlayer):
    """Searches for `simulations`, or for `seconds` a turn if that is above 0.

    No simulations is the raw policy, without tactics. `options` are search options, and
    override the choices made here. One thread at a time may use a player.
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
        **options: Any,
    ) -> None:
        search_options(simulations=simulations, seconds=seconds, **options)
        self.name, self.network = name, network
        self.simulations, self.seconds = simulations, seconds
        self.start: State = network.spec.game.start()
        self._options, self._threads = options, threads
        self._device = pick_device(device)
        self._lane = make_lane(network, self._device, precise=not (simulations or seconds))
        self._random = random.Random(seed)
        # The position in the middle of its own turn, and the time left for the second stone.
        self._turn: tuple[int, float] | None = None
        self._own_seconds = seconds
        self._pools: dict[tuple[int, bool], _core.SearchPool] = {}

    def check_game(self, state: State) -> None:
        if state.game != self.start.game:
            raise InputError(f"{self.name} was trained on {self.start.game}, not {state.game}")

    def set_clock(self, seconds: float) -> None:
        self.seconds = seconds or self._own_seconds

    def _pool(self, simulations: int, timed: bool) -> _core.SearchPool:
        key = simulations, timed
        if key not in self._pools:
            self._pools = {key: self._make_pool(*key)}
        return self._pools[key]

    def _make_pool(self, simulations: int, timed: bool) -> _core.SearchPool:
        long = timed or simulations > 256
        options = {
            "simulations": MAX_SIMULATIONS if timed else simulations,
            "considered": 16 if long else min(8, max(2, simulations // 4)),
            # The values of a longer search deserve more weight against the prior.
            "c_scale": 0.3 if timed or simulations >= 64 else 0.1,
            "q_floor": 0.1,
            "tactics": timed or simulations > 0,
            "solver_nodes": LEAF_SOLVER_NODES,
            "root_solver_nodes": 100 * min(simulations, 1000),
            # Batches of one leaf waste most of the time; short searches are batched over games.
            "parallel": 8 if long else 1,
            "cache": 1 << 15 if timed else min(4 * simulations, 1 << 15),
        }
        return _core.SearchPool(
            self.start,
            self.network.spec.encoder,
            search_options(**options | self._options),
            vary_symmetry=simulations > 0 or timed,
            threads=self._threads,
        )

    def _run(
        self, states: Sequence[State], simulations: int, seconds: float, skip_forced: bool
    ) -> list[SearchResult]:
        for state in states:
            self.check_game(state)
        pool = self._pool(0 if seconds else simulations, seconds > 0)
        if seconds:
            pool.set_clock(seconds, int(min(seconds, 100) * SOLVER_NODES_A_SECOND))
        pool.start(states, [self._random.getrandbits(64) for _ in states], skip_forced)
        drive([(pool, self._lane)], BATCH_NODES[self._device.type])
        return [SearchResult(**fields) for fields in pool.results()]

    @property
    def limits(self) -> Limits:
        return Limits(seconds=self.seconds) if self.seconds else Limits(self.simulations)

    def think(self, state: State, limits: Limits, report: Report | None = None) -> SearchResult:
        if limits.simulations is not None and limits.seconds is None:
            [result] = self._run([state], limits.simulations, 0, False)
            return replace(result, pv=[result.move])
        deadline = time.monotonic() + (limits.seconds or float("inf"))
        while True:
            left = deadline - time.monotonic()
            [result] = self._run([state], 0, max(1e-4, min(left, 0.2)), False)
            result = replace(result, pv=[result.move])
            if result.proven or limits.stop.is_set() or left <= 0.2:
                return result
            if report is not None:
                report(result)

    def analyze(
        self, states: Sequence[State], simulations: int | None = None
    ) -> list[SearchResult]:
        """Searches each state, forced moves too, so that every result has a value."""
        if simulations is None and self.seconds:
            return [self._run([state], 0, self.seconds, False)[0] for state in states]
        return self._run(states, self.simulations if simulations is None else simulations, 0, False)

    def choose_many(self, states: Sequence[State]) -> list[Move]:
        if self.seconds:
            return [self.choose(state) for state in states]
        return [result.move for result in self._run(states, self.simulations, 0, True)]

    def _timed_move(self, state: State, seconds: float) -> Move:
        """Spends little on a decided game. The cache hands the glance's work to the full search."""
        deadline = time.monotonic() + seconds
        [result] = self._run([state], 0, max(GLANCE_SHARE * seconds, 1e-4), True)
        left = deadline - time.monotonic()
        # A forced move has a value of NaN, and needs no more thought either.
        if abs(result.value) < DECIDED_VALUE and left > 0:
            [result] = self._run([state], 0, left, True)
        return result.move

    def choose(self, state: State) -> Move:
        if not self.seconds:
            return self.choose_many([state])[0]
        began = time.monotonic()
        if state.stones_left > 1:
            budget = self.seconds * FIRST_STONE_SHARE
        elif self._turn is not None and self._turn[0] == state.key:
            budget = self._turn[1]
        else:
            budget = self.seconds
        move = self._timed_move(state, budget)
        if state.stones_left > 1:
            after = state.copy()
            after.play(move)
            self._turn = after.key, self.seconds - (time.monotonic() - began)
        return move
