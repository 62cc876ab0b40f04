"""Evaluates the core's leaves on a GPU."""

import numpy as np
import torch
from torch import Tensor

from hexzero.devices.device import precision
from hexzero.graphs.batch import Buffers, GraphBatch
from hexzero.inference import cuda_graphs
from hexzero.inference.cpu_lane import Outputs, Pool, is_as_built
from hexzero.nn.network import Network

SMALL_BATCH = 4096  # nodes


def bucket(count: int, steps: int) -> int:
    """Rounds up to one of `steps` sizes in each doubling, so that few shapes ever occur."""
    count = max(count, 64)
    unit = (1 << (count.bit_length() - 1)) // steps
    return -(-count // unit) * unit


def padded_shape(graphs: int, nodes: int) -> tuple[int, int]:
    """Padding a small batch costs nothing, since it cannot fill the device anyway."""
    return bucket(graphs + graphs // 8 + 1, 1), bucket(nodes, 8 if nodes > SMALL_BATCH else 2)


def pad(buffers: Buffers, graphs: int, nodes: int, shape: tuple[int, int]) -> None:
    """Fills a written batch out to `shape` with unlinked nodes, shared among the spare graphs.

    Graphs are pooled side by side, so one large spare graph would keep all the others waiting.
    """
    _, neighbors, node_graph, node_ptr = buffers.arrays
    spare = shape[0] - graphs
    starts = nodes + np.arange(spare + 1) * (shape[1] - nodes) // spare
    neighbors[nodes : shape[1]] = -1
    node_graph[nodes : shape[1]] = np.repeat(np.arange(graphs, shape[0]), np.diff(starts))
    node_ptr[graphs : shape[0] + 1] = starts


class DeviceLane:
    """Copies from pinned memory and replays a CUDA graph, while the host goes on searching.

    Other devices take the same steps without the graph. So do PyG's layers and users' networks
    and hooks, which may depend on the data, and they see no padding.
    """

    MAX_SHAPES = cuda_graphs.MAX_GRAPHS

    def __init__(self, network: Network, device: torch.device) -> None:
        self._cuda = device.type == "cuda"
        if self._cuda and device.index is None:  # the current GPU may change
            device = torch.device("cuda", torch.cuda.current_device())
        self.network, self.device = network, device
        self._padded = network.standard and is_as_built(network)
        self._owner = cuda_graphs.owner_of(device) if self._padded else None
        self._tenant = cuda_graphs.Tenant(network)
        self._buffers = network.spec.buffers(pinned=self._cuda)

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        buffers = self._buffers
        shape = padded_shape(graphs, nodes) if self._padded else (graphs, nodes)
        buffers.reserve(*shape)
        pool.write(*buffers.arrays)
        if self._padded:
            pad(buffers, graphs, nodes, shape)
        self._inputs = self._upload(buffers.batch.head(*shape))
        self._outputs = buffers.by_node[:nodes], buffers.by_graph[:graphs]
        self._launch()

    def _launch(self) -> None:
        self._in_fp16 = precision(self.device) == torch.float16
        for target, source in zip(self._outputs, self.forward(), strict=True):
            target.copy_(source[: len(target)], non_blocking=self._cuda)
        if self._cuda:
            # The wait for a large batch sleeps, and leaves its core to search. Others spin.
            self._done = torch.cuda.Event(blocking=len(self._outputs[0]) > SMALL_BATCH)
            self._done.record(torch.cuda.current_stream(self.device))

    def _upload(self, batch: GraphBatch) -> GraphBatch:
        return batch.to(self.device) if self._owner is None else self._owner.upload(batch)

    def forward(self) -> tuple[Tensor, Tensor]:
        """The logits and values of the batch that was last started, left on the device."""
        if self._owner is None:
            return cuda_graphs.evaluate(self.network, self._inputs)
        return self._owner.run(self._tenant, self._inputs)

    def wait(self) -> Outputs:
        if self._cuda:
            self._done.synchronize()
        outputs = self._outputs[0].numpy(), self._outputs[1].numpy()
        if self._in_fp16 and cuda_graphs.overflowed(*outputs):
            self._launch()
            return self.wait()
        return outputs
