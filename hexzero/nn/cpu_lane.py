"""Evaluates the core's leaves on the CPU."""

import numpy as np
from numpy.typing import NDArray

from hexzero._core import SearchPool, SelfPlayPool
from hexzero.nn.network import Network

Pool = SearchPool | SelfPlayPool
Outputs = tuple[NDArray[np.float32], NDArray[np.float32]]


class CpuLane:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._buffers = network.spec.buffers()

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self._buffers.reserve(graphs, nodes)
        pool.write(*self._buffers.arrays)
        self._batch = self._buffers.batch.head(graphs, nodes)

    def wait(self) -> Outputs:
        logits, scores = self._network(self._batch)
        return logits.numpy(), scores.tanh_().numpy()
