"""When the learner steps, and how far self-play may run ahead."""

import logging
import time
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexzero.base.storage import Arrays
from hexzero.config.run import TrainConfig
from hexzero.nn.checkpoint import weights_of
from hexzero.runs.replay import ReplayStore
from hexzero.selfplay.games import VERDICTS, game_count, position_count, select_games
from hexzero.selfplay.worker import Harvest, Order, games_in_flight
from hexzero.training.budget import Budget, Counters
from hexzero.training.starting import Start
from hexzero.training.supply import ORDER_SECONDS

POSITIONS_A_GAME = 30  # roughly, in any of the games
POSITIONS_AN_ORDER = 5000  # at most: what a small network plays before it gets a new order

log = logging.getLogger(__name__)


class Pacer:
    """Each fresh position earns `learner.reuse` samples, which steps then spend."""

    def __init__(
        self, config: TrainConfig, start: Start, counters: Counters, replay: ReplayStore
    ) -> None:
        resources, learner, teacher = start.resources, start.learner, start.sources.teacher
        self._config, self._counters = config, counters
        self._learner, self._replay = learner, replay
        self.budget = Budget(config, counters, start.began, resources.busy_cores)
        each = config.selfplay.games or games_in_flight(learner.network.spec, resources.device.type)
        games = each * (resources.workers + resources.trainer_plays)
        self._in_flight = games * POSITIONS_A_GAME + POSITIONS_AN_ORDER
        self._teachers_weights = weights_of(teacher) if teacher else None
        self._published = -float("inf"), self._new_order()
        self._warned = False

    def dismiss_teacher(self) -> None:
        """From now on, orders carry the run's own weights."""
        self._teachers_weights = None
        self._published = time.monotonic(), self._new_order()

    def _owed(self) -> float:
        return self._counters.earned_samples - self._counters.samples

    def _lacking(self) -> int:
        return self._config.replay.min_positions - self._replay.window.positions

    def may_step(self) -> bool:
        return self._owed() >= self._learner.batch_size and self._lacking() <= 0

    def allowance(self) -> float:
        """The most positions that workers may add before the learner has done more."""
        config, batch = self._config, self._learner.batch_size
        wanted = (config.selfplay.max_lead * batch - self._owed()) / config.learner.reuse
        if config.max_positions:
            last = config.max_positions + batch / config.learner.reuse  # the last step's are whole
            wanted = min(wanted, last - self._counters.positions)
        return max(wanted, self._lacking())

    def step(self) -> dict[str, float]:
        metrics = self._learner.train(self._replay.window, self._counters.step, self.budget.share())
        self._counters.step += 1
        self._counters.samples += self._learner.batch_size
        return metrics

    def staleness(self, harvest: Harvest) -> NDArray[np.int64]:
        """For each game, the steps since the weights that it was played with."""
        played = harvest.step if harvest.steps is None else harvest.steps
        return np.full(game_count(harvest.games), self._counters.step) - played

    def admit(self, harvest: Harvest) -> Arrays | None:
        """Adds the games to the window, but for stale ones, and returns those that it added."""
        counters, streams = self._counters, np.full_like(harvest.games["numbers"], harvest.stream)
        games = harvest.games | {"streams": streams}
        counters.evaluations += harvest.evaluations
        stale = self.staleness(harvest) > self._config.selfplay.max_staleness
        if stale.any():
            games = select_games(games, ~stale)
            counters.stale_games += int(stale.sum())
            if not self._warned and counters.stale_games > max(100, counters.games / 10):
                self._warned = True
                log.warning(
                    "many games are dropped as stale, the longest most: raise "
                    "selfplay.max_staleness, or lower selfplay.games or selfplay.workers"
                )
        counters.games += game_count(games)
        counters.positions += position_count(games)
        counters.earned_samples += position_count(games) * self._config.learner.reuse
        self._replay.add({k: v for k, v in games.items() if k != VERDICTS}, counters.positions)
        return games if game_count(games) else None

    def _starts(self) -> list[dict[str, Any]]:
        """A new game's stage is that of the budget's point at which it will be learned from."""
        counters, reuse = self._counters, self._config.learner.reuse
        steps = (self._owed() + self._in_flight * reuse) / self._learner.batch_size
        spent = self.budget.share_at(counters.step + steps, counters.positions + self._in_flight)
        return self._config.starts(counters.step, spent)

    def _new_order(self) -> Order:
        step = self._counters.step
        weights = self._teachers_weights or weights_of(self._learner.average)
        return Order(step, weights, self._starts(), ORDER_SECONDS)

    def order(self, fresh: bool = False) -> Order:
        """What workers should play with. Copying the weights at every step would cost too much."""
        when, order = self._published
        lag = self._counters.step - order.step
        due = time.monotonic() - when > ORDER_SECONDS / 2
        if lag and (fresh or due or 4 * lag > self._config.selfplay.max_staleness):
            self._published = time.monotonic(), self._new_order()
        elif fresh or due:  # the budget goes down between steps too
            self._published = time.monotonic(), replace(order, starts=self._starts())
        return self._published[1]
