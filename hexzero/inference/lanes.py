"""Feeds the core's leaves to a network."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import torch
from numpy.typing import NDArray

from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.cpu_lane import CpuLane, Outputs, Pool
from hexzero.inference.cuda_graphs import evaluate
from hexzero.inference.device_lane import DeviceLane, bucket, pad
from hexzero.nn.network import Network

__all__ = [
    "BATCH_NODES",
    "CpuLane",
    "DeviceLane",
    "Lane",
    "Outputs",
    "Pool",
    "QuickestLane",
    "bucket",
    "drive",
    "evaluate_in",
    "make_lane",
    "pad",
]

# On a CPU a batch's activations should stay in cache. On a GPU it should fill the device.
BATCH_NODES = {"cpu": 4096, "cuda": 1 << 18, "mps": 1 << 16}
IN_FLIGHT = 2  # batches: the one that the device is at work on, and its next


class Lane(Protocol):
    """Carries one batch at a time to the network and back."""

    def start(self, pool: Pool, graphs: int, nodes: int) -> None: ...

    def wait(self) -> Outputs: ...


def make_lane(network: Network, device: torch.device, precise: bool = False) -> Lane:
    """Takes over `network` for inference on `device`. `precise` is CpuLane's."""
    network.to(device).eval()
    if device.type == "cpu" and fast_paths.allowed("cpu_kernels"):
        return CpuLane(network, precise)
    if device.type == "cuda":
        # The first batch takes seconds, for Triton to compile, so it must not be on a move's clock.
        first = GraphBatch.from_states([network.spec.game.start()], network.spec.encoder)
        with torch.no_grad():
            evaluate(network, first.to(device))
    return DeviceLane(network, device)


@dataclass(frozen=True)
class _Written:
    """Stands in for the pool that wrote a batch."""

    batch: GraphBatch

    def write(self, *arrays: NDArray[Any]) -> None:
        for target, source in zip(arrays, self.batch.tensors(), strict=True):
            target[: len(source)] = source.numpy()


@torch.no_grad()
def evaluate_in(lane: Lane, batch: GraphBatch) -> Outputs:
    """What a search would be told of these positions. It lasts until the lane's next batch."""
    lane.start(cast(Pool, _Written(batch)), batch.graphs, len(batch.x))
    return lane.wait()


class QuickestLane:
    """Sends each small batch to the GPU or the CPU, whichever has been quicker for about its size.

    A GPU gains on the CPU as batches grow, so once it has won it takes all larger ones untimed.
    """

    TRIALS = 3  # the least of a few, since a shape's first batch includes its capture

    def __init__(self, gpu: Lane, cpu: Lane) -> None:
        self._gpu, self._cpu = gpu, cpu
        self._gpu_from = 2048  # nodes. Even a trial of more would waste a CPU's time
        self._times: dict[int, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self._nodes, self._began = nodes, time.perf_counter()
        self._lane, self._trial = self._choose(nodes)
        self._lane.start(pool, graphs, nodes)

    def _choose(self, nodes: int) -> tuple[Lane, list[float] | None]:
        """A lane, and while it is still on trial the list of its times."""
        if nodes < self._gpu_from:
            size = 1 << (nodes.bit_length() - 1)
            on_gpu, on_cpu = self._times[size]
            for lane, times in ((self._gpu, on_gpu), (self._cpu, on_cpu)):
                if len(times) < self.TRIALS:
                    return lane, times
            if min(on_cpu) < min(on_gpu):
                return self._cpu, None
            self._gpu_from = size
        return self._gpu, None

    def wait(self) -> Outputs:
        outputs = self._lane.wait()
        if self._trial is not None:
            self._trial.append((time.perf_counter() - self._began) / self._nodes)
        return outputs


def drive(
    work: Sequence[tuple[Pool, Lane]], max_nodes: int, stop: Callable[[], bool] = lambda: False
) -> int:
    """Evaluates leaves until the pools have none or `stop()`, and returns how many.

    With two pools, one searches while the other's batch is on the device. With three that have a
    crew, one searches in the background while the next one's batch is being launched as well.
    """
    if len(work) == 1 and type(only := work[0][1]) is CpuLane:
        return only.serve(work[0][0], max_nodes, stop)
    evaluated, searching = 0, deque(work)
    in_flight: deque[tuple[Pool, Lane]] = deque()
    with torch.no_grad():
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
