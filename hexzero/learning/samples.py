"""Positions from a replay window, as a batch with its targets."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from hexzero._core import Replay
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.padding import pad, padded_shape
from hexzero.learning.losses import Targets
from hexzero.nn.spec import NetworkSpec


@dataclass(frozen=True)
class Samples:
    batch: GraphBatch
    targets: Targets

    def to(self, device: torch.device) -> "Samples":
        # Only CUDA orders a copy that does not block against what the host does next.
        def moved(tensor: torch.Tensor) -> torch.Tensor:
            return tensor.to(device, non_blocking=device.type == "cuda")

        old = self.targets
        targets = Targets(
            moved(old.legal),
            moved(old.policy),
            moved(old.value),
            {name: moved(tensor) for name, tensor in old.auxiliary.items()},
        )
        return Samples(self.batch.to(device), targets)


class Sampler:
    """Its samples share its memory, so each lasts only until the next is taken."""

    def __init__(
        self, spec: NetworkSpec, auxiliary: Iterable[str] = (), pinned: bool = False
    ) -> None:
        self._buffers = spec.buffers(pinned)
        self._by_node = {name: spec.batch.targets[name] == "node" for name in auxiliary}

    def draw(self, replay: Replay, count: int, seed: int, padded: bool = False) -> Samples:
        """`padded` fills the batch out to one of a few shapes, with graphs that have no targets."""
        return self._read(replay, count, replay.draw(count, seed), padded)

    def select(self, replay: Replay, first: int, count: int) -> Samples:
        return self._read(replay, count, replay.select(first, count))

    def _read(self, replay: Replay, graphs: int, nodes: int, padded: bool = False) -> Samples:
        buffers = self._buffers
        shape = all_graphs, all_nodes = padded_shape(graphs, nodes) if padded else (graphs, nodes)
        buffers.reserve(*shape)
        legal, policy = buffers.mask[:all_nodes], buffers.by_node[:all_nodes]
        value = buffers.by_graph[:graphs]
        x, neighbors, node_graph, node_ptr = buffers.arrays
        replay.write(
            x, neighbors, node_graph, node_ptr, legal.numpy(), policy.numpy(), value.numpy()
        )
        batch = pad(buffers, graphs, nodes, shape) if padded else buffers.batch.head(*shape)
        legal[nodes:], policy[nodes:] = False, 0
        auxiliary = {}
        for name, by_node in self._by_node.items():
            size, known = (all_nodes, nodes) if by_node else (all_graphs, graphs)
            auxiliary[name] = torch.full([size], torch.nan, pin_memory=buffers.pinned)
            replay.write_target(name, auxiliary[name].numpy()[:known])
        return Samples(batch, Targets(legal, policy, value, auxiliary))
