"""Feeds the core's leaves to a network."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor

from hexzero.nn.batch import Buffers, GraphBatch
from hexzero.nn.cpu_lane import CpuLane, Outputs, Pool
from hexzero.nn.device import reduced_precision
from hexzero.nn.network import Network

# On a CPU a batch's activations should stay in cache. On a GPU it should fill the device.
BATCH_NODES = {"cpu": 4096, "cuda": 1 << 18, "mps": 1 << 16}


class Lane(Protocol):
    """Carries one batch at a time to the network and back."""

    def start(self, pool: Pool, graphs: int, nodes: int) -> None: ...

    def wait(self) -> Outputs: ...


def bucket(count: int, steps: int) -> int:
    """Rounds up to one of `steps` sizes in each doubling, so that few shapes ever occur."""
    count = max(count, 64)
    unit = (1 << (count.bit_length() - 1)) // steps
    return -(-count // unit) * unit


def pad(buffers: Buffers, graphs: int, nodes: int, shape: tuple[int, int]) -> None:
    """Fills a written batch out to `shape` with unlinked nodes, which form one spare graph."""
    _, neighbors, node_graph, node_ptr = buffers.arrays
    neighbors[nodes : shape[1]] = -1
    node_graph[nodes : shape[1]] = graphs
    node_ptr[graphs + 1 : shape[0] + 1] = shape[1]


class DeviceLane:
    """Copies from pinned memory and replays a CUDA graph, while the host goes on searching.

    On a CPU the same steps run without the graph, which is how they are tested there.
    """

    MAX_SHAPES = 64  # later shapes run without a graph

    def __init__(self, network: Network, device: torch.device) -> None:
        self._network, self._device = network, device
        self._cuda = device.type == "cuda"
        # PyG layers build edge lists whose length depends on the data.
        self._capturable = self._cuda and network.spec.model.conv == "direction"
        self._buffers = network.spec.buffers(pinned=self._cuda)
        self._mirrored: GraphBatch | None = None
        self._programs: dict[tuple[int, int], Callable[[], tuple[Tensor, Tensor]]] = {}

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        shape = bucket(graphs + 1, 1), bucket(nodes, 8)
        buffers = self._buffers
        buffers.reserve(*shape)
        if self._mirrored is not buffers.batch:
            self._mirrored = buffers.batch
            self._inputs = GraphBatch(
                *(torch.zeros_like(t, device=self._device) for t in buffers.batch.tensors())
            )
            self._programs.clear()
            self._memory = torch.cuda.graph_pool_handle() if self._capturable else None
        pool.write(*buffers.arrays)
        pad(buffers, graphs, nodes, shape)
        for target, source in zip(
            self._inputs.head(*shape).tensors(), buffers.batch.head(*shape).tensors(), strict=True
        ):
            target.copy_(source, non_blocking=True)
        self.forward = self._program(shape)
        logits, values = self.forward()
        self._outputs = buffers.by_node[:nodes], buffers.by_graph[:graphs]
        self._outputs[0].copy_(logits[:nodes], non_blocking=True)
        self._outputs[1].copy_(values[:graphs], non_blocking=True)
        self._done = torch.cuda.current_stream().record_event() if self._cuda else None

    def wait(self) -> Outputs:
        if self._done is not None:
            self._done.synchronize()
        return self._outputs[0].numpy(), self._outputs[1].numpy()

    def _program(self, shape: tuple[int, int]) -> Callable[[], tuple[Tensor, Tensor]]:
        def forward() -> tuple[Tensor, Tensor]:
            with reduced_precision(self._device):
                logits, scores = self._network(self._inputs.head(*shape))
            return logits, scores.tanh()

        if shape not in self._programs and len(self._programs) < self.MAX_SHAPES:
            self._programs[shape] = self._capture(forward) if self._capturable else forward
        return self._programs.get(shape, forward)

    def _capture(
        self, forward: Callable[[], tuple[Tensor, Tensor]]
    ) -> Callable[[], tuple[Tensor, Tensor]]:
        forward()  # libraries set themselves up on first use, which cannot be captured
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=self._memory, capture_error_mode="thread_local"):
            outputs = forward()

        def replay() -> tuple[Tensor, Tensor]:
            graph.replay()
            return outputs

        return replay


def make_lane(network: Network, device: torch.device) -> Lane:
    """Takes over `network` for inference on `device`."""
    network.to(device).eval()
    if device.type == "cpu":
        network.pack()
        return CpuLane(network)
    if device.index is not None:
        torch.cuda.set_device(device)
    return DeviceLane(network, device)


def drive(
    work: Sequence[tuple[Pool, Lane]], max_nodes: int, stop: Callable[[], bool] = lambda: False
) -> int:
    """Evaluates leaves until the pools have none or `stop()`, and returns how many.

    With two pools, one searches while the other's batch is on the device.
    """
    evaluated = 0
    in_flight: deque[tuple[Pool, Lane]] = deque()

    def launch(pool: Pool, lane: Lane) -> int:
        graphs, nodes = pool.collect(max_nodes)
        if graphs:
            lane.start(pool, graphs, nodes)
            in_flight.append((pool, lane))
        return graphs

    with torch.no_grad():
        for pool, lane in work:
            evaluated += launch(pool, lane)
        while in_flight:
            pool, lane = in_flight.popleft()
            pool.submit(*lane.wait())
            if not stop():
                evaluated += launch(pool, lane)
    return evaluated
