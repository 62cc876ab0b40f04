"""Where the learner's games come from: the trainer itself, child processes, Ray or records."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from hexzero.base.errors import InputError
from hexzero.base.storage import Arrays
from hexzero.config import TrainConfig
from hexzero.nn.network import NetworkSpec
from hexzero.resources.cores import Resources
from hexzero.runs.lessons import RecordedGames
from hexzero.selfplay.fleet import Fleet, Spawn
from hexzero.selfplay.processes import ProcessWorker
from hexzero.selfplay.worker import Harvest, Order, Recipe, Worker

ORDER_SECONDS = 0.4
START_FACTOR = 3  # a worker has this many times `max_silence` to start


def labelled(harvest: Harvest) -> Arrays:
    """The games, each with its stream beside its number."""
    return {**harvest.games, "streams": np.full_like(harvest.games["numbers"], harvest.stream)}


def require_backend(config: TrainConfig) -> None:
    if config.selfplay.backend != "ray":
        return
    from hexzero.selfplay import ray_cluster  # noqa: F401  (it says so if Ray is missing)

    if (index := config.device.partition(":")[2]) and config.selfplay.gpus_per_worker != 0:
        raise InputError(
            f"device={config.device} cannot hold Ray's workers to that GPU, as Ray hands out all "
            f"that it sees. Use device=cuda, and CUDA_VISIBLE_DEVICES={index} in the environment"
        )


class Supply:
    def __init__(
        self,
        config: TrainConfig,
        spec: NetworkSpec,
        resources: Resources,
        first_stream: int,
        stop: Callable[[], bool],
        records: RecordedGames | None = None,
    ) -> None:
        self._config, self._resources, self._stop = config, resources, stop
        self._recipe = Recipe(
            spec,
            config.search,
            config.selfplay,
            str(resources.device),
            resources.worker_threads,
            config.seed,
        )
        self._next_stream, self._records = first_stream, records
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
        spawn: Spawn | list[Spawn] = [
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
            spawn, self._disconnect = cluster.spawn, cluster.close
            start_patience = math.inf  # an actor may wait for room, and warns of that itself
        self.fleet = Fleet(count, spawn, order, self._next_stream, patience, start_patience)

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
