"""Feeds the core's leaves to a network."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from hexzero._core import SearchPool, SelfPlayPool
from hexzero.graphs.batch import GraphBatch

Pool = SearchPool | SelfPlayPool
Outputs = tuple[NDArray[np.float32], NDArray[np.float32]]  # nodes' logits and graphs' values

# On a CPU a batch's activations should stay in cache. On a GPU it should fill the device.
BATCH_NODES = {"cpu": 4096, "cuda": 1 << 18, "mps": 1 << 16}
IN_FLIGHT = 2  # batches: the one that the device is at work on, and its next


class Lane(Protocol):
    """Carries one batch at a time to the network and back."""

    def start(self, pool: Pool, graphs: int, nodes: int) -> None: ...

    def wait(self) -> Outputs: ...


@dataclass(frozen=True)
class _Written:
    """Stands in for the pool that wrote a batch."""

    batch: GraphBatch

    def write(self, *arrays: NDArray[Any]) -> None:
        for target, source in zip(arrays, self.batch.tensors(), strict=True):
            target[: len(source)] = source.numpy()


def evaluate_in(lane: Lane, batch: GraphBatch) -> Outputs:
    """What a search would be told of these positions. It lasts until the lane's next batch."""
    lane.start(cast(Pool, _Written(batch)), batch.graphs, len(batch.x))
    return lane.wait()


def drive(
    work: Sequence[tuple[Pool, Lane]], max_nodes: int, stop: Callable[[], bool] = lambda: False
) -> int:
    """Evaluates leaves until the pools have none or `stop()`, and returns how many.

    With two pools, one searches while the other's batch is on the device. With three that have a
    crew, one searches in the background while the next one's batch is being launched as well.
    """
    evaluated, searching = 0, deque(work)
    in_flight: deque[tuple[Pool, Lane]] = deque()
    while searching or in_flight:
        if searching and len(in_flight) < IN_FLIGHT:
            pool, lane = searching.popleft()
            graphs, nodes = pool.collect(max_nodes)
            if graphs:
                lane.start(pool, graphs, nodes)
                in_flight.append((pool, lane))
                evaluated += graphs
        else:
            pool, lane = in_flight.popleft()
            pool.submit(*lane.wait())
            if not stop():
                searching.append((pool, lane))
    return evaluated
