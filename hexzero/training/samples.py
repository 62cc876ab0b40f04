"""Positions from a replay window, as a batch with its targets."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from hexzero import _core
from hexzero.nn.batch import GraphBatch
from hexzero.nn.spec import NetworkSpec
from hexzero.training.losses import Targets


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
        return Samples(GraphBatch(*(moved(tensor) for tensor in self.batch.tensors())), targets)


class Sampler:
    """Its samples share its memory, so each lasts only until the next is taken."""

    def __init__(
        self, spec: NetworkSpec, auxiliary: Iterable[str] = (), pinned: bool = False
    ) -> None:
        self._buffers = spec.buffers(pinned)
        self._by_node = {name: spec.batch.targets[name] == "node" for name in auxiliary}

    def draw(self, replay: _core.Replay, count: int, seed: int) -> Samples:
        return self._read(replay, count, replay.draw(count, seed))

    def select(self, replay: _core.Replay, first: int, count: int) -> Samples:
        return self._read(replay, count, replay.select(first, count))

    def _read(self, replay: _core.Replay, graphs: int, nodes: int) -> Samples:
        buffers = self._buffers
        buffers.reserve(graphs, nodes)
        legal, policy, value = (
            buffers.mask[:nodes],
            buffers.by_node[:nodes],
            buffers.by_graph[:graphs],
        )
        x, neighbors, node_graph, node_ptr = buffers.arrays
        replay.write(
            x, neighbors, node_graph, node_ptr, legal.numpy(), policy.numpy(), value.numpy()
        )
        auxiliary = {}
        for name, by_node in self._by_node.items():
            auxiliary[name] = torch.empty(nodes if by_node else graphs, pin_memory=buffers.pinned)
            replay.write_target(name, auxiliary[name].numpy())
        return Samples(buffers.batch.head(graphs, nodes), Targets(legal, policy, value, auxiliary))
