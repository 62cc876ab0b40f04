"""Where the learner's games come from: the trainer itself, child processes, Ray or records."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from hexzero.config.run import TrainConfig
from hexzero.selfplay.fleet import Fleet, Spawn
from hexzero.selfplay.processes import ProcessWorker
from hexzero.selfplay.worker import Harvest, Order, Recipe, Worker
from hexzero.training.starting import Start

ORDER_SECONDS = 0.4
START_FACTOR = 3  # a worker has this many times `max_silence` to start


def _raw(recipe: Recipe) -> Recipe:
    """Moves are drawn from the policy, and the network's own outputs are the targets."""
    search = recipe.search.model_copy(update={"algorithm": "gumbel", "simulations": 0, "noise": 1})
    return replace(
        recipe, search=search, selfplay=recipe.selfplay.model_copy(update={"td_lambda": 0})
    )


class Supply:
    def __init__(
        self, config: TrainConfig, start: Start, first_stream: int, stop: Callable[[], bool]
    ) -> None:
        resources, teacher = start.resources, start.sources.teacher
        self._config, self._resources, self._stop = config, resources, stop
        self._own_recipe = self._recipe = Recipe(
            start.learner.network.spec,
            config.search,
            config.selfplay,
            str(resources.device),
            resources.worker_threads,
            config.seed,
        )
        self.taught = teacher is not None
        if teacher:
            spec = teacher.spec.model_copy(update={"game": config.game})
            self._recipe = replace(_raw(self._recipe) if config.distil else self._recipe, spec=spec)
        self._next_stream, self._records = first_stream, start.sources.records
        self._own: Worker | None = None
        self.fleet: Fleet | None = None
        self._disconnect: Callable[[], None] = lambda: None

    @property
    def next_stream(self) -> int:
        return self.fleet.next_stream if self.fleet else self._next_stream

    def start(self, order: Order) -> None:
        if self._resources.trainer_plays and not self._config.deterministic:
            self._own = Worker(self._recipe, self._next_stream)
            self._next_stream += 1
        if not self._resources.workers:
            return
        count = self._resources.workers
        spawns: list[Spawn] = [
            partial(
                ProcessWorker, replace(self._recipe, device=self._resources.worker_device(slot))
            )
            for slot in range(count)
        ]
        patience = self._config.selfplay.max_silence
        start_patience = START_FACTOR * patience
        if self._config.selfplay.backend == "ray":
            from hexzero.selfplay.ray_cluster import Cluster

            cluster = Cluster(self._recipe, count, self._config.device)
            spawns, self._disconnect = [cluster.spawn] * count, cluster.close
            start_patience = math.inf  # an actor may wait for room, and warns of that itself
        self.fleet = Fleet(spawns, order, self._next_stream, patience, start_patience)

    def dismiss_teacher(self) -> None:
        """Drops its workers and their unfinished games. start() then makes the run's own."""
        self.close()
        self._next_stream, self._recipe = self.next_stream, self._own_recipe
        self.taught, self.fleet = False, None

    def arrived(self, order: Order, allowance: float) -> list[tuple[int, Harvest]]:
        """What the other workers have finished. They go on with `order`, up to `allowance`."""
        if not self.fleet:
            return []
        self.fleet.publish(order, allowance)
        return self.fleet.receive()

    def more(self, order: Order) -> list[tuple[int | None, Harvest]]:
        """Spends a moment getting games, when the learner has nothing to do."""
        if self._records:
            stream, self._next_stream = self._next_stream, self._next_stream + 1
            return [(None, Harvest(stream, order.step, self._records.portion(stream), 0))]
        if self._config.deterministic:
            harvest = Worker(self._recipe, self._next_stream).play_round(order, self._stop)
            if self._stop():
                return []  # the round is played again, whole, after a resume
            self._next_stream += 1
            return [(None, harvest)]
        if self._own:
            return [(None, self._own.play(order))]
        assert self.fleet
        return list(self.fleet.receive(timeout=0.1))

    def close(self) -> None:
        if self.fleet:
            self.fleet.close()
        self._disconnect()
