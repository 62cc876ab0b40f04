"""Evaluates the core's leaves on the CPU."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from hexzero._core import PackedNetwork, SearchPool, SelfPlayPool, kernel_name
from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_blocks, cpu_ops
from hexzero.nn.network import Network

Pool = SearchPool | SelfPlayPool
Outputs = tuple[NDArray[np.float32], NDArray[np.float32]]


def _fewest_bits(network: Network, precise: bool) -> int:
    """Kernels that lack them take the next width up."""
    if not (network.fixed_point and fast_paths.allowed("fixed_point")):
        return 32
    return 8 if fast_paths.allowed("int8") and not precise else 16


def pack_network(network: Network, precise: bool = False) -> PackedNetwork | None:
    """A native copy for search, or None if the core cannot run this network."""
    if not network.standard or not is_as_built(network):
        return None
    stem = network.stem
    if not cpu_ops.suits(stem.weight.T):
        return None
    with torch.no_grad():
        blocks, pooled = cpu_blocks.flatten(network.blocks)
        parts = [stem.weight, stem.bias, network.policy.weight, *network.value.parameters()]
        ends = torch.cat([part.flatten() for part in parts])
    channels, features = stem.weight.shape
    siblings, bits = network.inputs.siblings, _fewest_bits(network, precise)
    return PackedNetwork(blocks.numpy(), pooled, ends.numpy(), features, channels, siblings, bits)


def is_as_built(network: Network) -> bool:
    """False if a program has subclassed it, hooked it or changed a layer's kind."""
    ends = [network, network.stem, network.policy, *network.value.modules()]
    kinds = [Network, nn.Linear, nn.Linear, nn.Sequential, nn.Linear, nn.ReLU, nn.Linear]
    return (
        [type(module) for module in ends] == kinds
        and all(map(cpu_blocks.is_unaltered, ends))
        and cpu_blocks.is_matrix(network.policy)
        and network.has_plain_blocks()
    )


def _evaluate(network: Network, packed: PackedNetwork | None, batch: GraphBatch) -> Outputs:
    if packed is None:
        with torch.no_grad(), cpu_ops.fixed_point(network.fixed_point):
            logits, scores = network(batch)
        return logits.numpy(), scores.tanh().numpy()
    x, neighbors, _, node_ptr = (tensor.numpy() for tensor in batch.tensors())
    return packed.evaluate(x, neighbors, node_ptr, batch.graphs, torch.get_num_threads())


def evaluate(network: Network, batch: GraphBatch) -> Outputs:
    """The logits and values that a search on the CPU gets."""
    return _evaluate(network, pack_network(network), batch)


class _Snapshot:
    """Tells whether a module still has the parts, the hooks and the weights that it had.

    It compares bytes, since fused optimisers and writes through `.data` or NumPy leave a tensor's
    version counter as it was.
    """

    def __init__(self, module: nn.Module) -> None:
        self._modules = list(module.modules())
        self._parts = self._current_parts()
        # These also keep the memory alive, so that no new tensor can take an old one's address.
        self._views = [parameter.detach().numpy().data for parameter in module.parameters()]
        self._copies: list[object] = [bytearray(view) for view in self._views]

    def _current_parts(self) -> tuple[object, ...]:
        # Several times as fast as modules() and parameters(), which name what they find.
        return (
            [child for m in self._modules for child in m._modules.values()],
            [p.data_ptr() for m in self._modules for p in m._parameters.values() if p is not None],
            all(map(cpu_blocks.is_unaltered, self._modules)),
        )

    def holds(self) -> bool:
        return self._parts == self._current_parts() and self._copies == self._views


class CpuLane:
    """Runs the built-in network wholly in the core, and any other in torch.

    Each `start` and `serve` takes up the network's weights, and the fast paths, as they are then.
    A `precise` one keeps to 16 bits or more, for when no search gains by the speed of 8.
    """

    def __init__(self, network: Network, precise: bool = False) -> None:
        self._network, self._precise = network, precise
        self._buffers = network.spec.buffers()
        self._packed: PackedNetwork | None = None
        self._snapshot: _Snapshot | None = None
        self._choice: tuple[object, ...] = ()

    def _refresh(self) -> None:
        choice = kernel_name(), fast_paths.switched_off(), self._network.fixed_point
        if choice != self._choice or self._snapshot is None or not self._snapshot.holds():
            self._packed, self._choice = pack_network(self._network, self._precise), choice
            self._snapshot = None if self._packed is None else _Snapshot(self._network)

    def _take(self, pool: Pool, graphs: int, nodes: int) -> None:
        self._buffers.reserve(graphs, nodes)
        pool.write(*self._buffers.arrays)
        self._size = graphs, nodes

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self._refresh()
        self._take(pool, graphs, nodes)

    def wait(self) -> Outputs:
        if self._packed is None:
            return _evaluate(self._network, None, self._buffers.batch.head(*self._size))
        x, neighbors, _, node_ptr = self._buffers.arrays
        return self._packed.evaluate(x, neighbors, node_ptr, self._size[0], torch.get_num_threads())

    def serve(self, pool: Pool, max_nodes: int, stop: Callable[[], bool] = lambda: False) -> int:
        """Evaluates leaves until the pool has none or `stop()`, and returns how many.

        It looks at the weights only once, since that costs a good part of a small batch.
        """
        self._refresh()
        evaluated = 0
        while True:
            graphs, nodes = pool.collect(max_nodes)
            if not graphs:
                return evaluated
            self._take(pool, graphs, nodes)
            pool.submit(*self.wait())
            evaluated += graphs
            if stop():
                return evaluated
