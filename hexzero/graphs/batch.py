"""The one batch layout: graphs end to end, with a table of six neighbours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexzero._core import State, describe_encoders
from hexzero.base.errors import InputError

if TYPE_CHECKING:
    from torch_geometric.data import Batch

DEGREE = 6
LEVEL = 1 / 128  # the value of one step of a byte feature


@dataclass(frozen=True)
class BatchSpec:
    """What an encoder's batches hold. Networks, heads and losses are built from it."""

    encoder: str
    version: int
    features: tuple[str, ...]  # the columns of GraphBatch.features()
    compact: bool  # whether GraphBatch.x is in bytes
    taps: tuple[str, ...]  # the columns of GraphBatch.neighbors
    symmetries: int
    targets: Mapping[str, Literal["node", "graph"]]  # auxiliary ones, with a number for each
    mirrored: bool  # whether taps d and d + 3 mean the same, and should share a weight
    siblings: tuple[int, ...]  # the taps that lead to the other nodes of the same cell

    @classmethod
    def of(cls, state: State, encoder: str) -> "BatchSpec":
        known = describe_encoders(state)
        if encoder not in known:
            raise InputError(f"{state.game} has no encoder {encoder!r}: it has {', '.join(known)}")
        fields: dict[str, Any] = {
            key: tuple(value) if type(value) is list else value
            for key, value in known[encoder].items()
        }
        return cls(encoder, **fields)

    def by_cell(self, numbers: Tensor, batch: "GraphBatch") -> Tensor:
        """[nodes]: each node's number plus its siblings', so that any one stands for the cell."""
        total = numbers
        for tap in self.siblings:
            sibling = batch.neighbors[:, tap]
            total = total + numbers.index_select(0, sibling.clamp(min=0)) * (sibling >= 0)
        return total

    def column(self, feature: str) -> int:
        if feature not in self.features:
            raise InputError(
                f"the {self.encoder} encoder has no feature {feature!r}: "
                f"it has {', '.join(self.features)}"
            )
        return self.features.index(feature)


@dataclass(frozen=True)
class GraphBatch:
    x: Tensor  # [nodes, features], float32 or uint8
    neighbors: Tensor  # [nodes, 6] int32, -1 for none; every link has its reverse
    node_graph: Tensor  # [nodes] int32
    node_ptr: Tensor  # [graphs + 1] int32
    width: int | None = None  # no graph has more nodes. It saves asking the device

    @classmethod
    def from_states(cls, states: Sequence[State], encoder: str, symmetry: int = 0) -> "GraphBatch":
        """For inspection. Search and training have the core write batches directly."""
        graphs = [state.encode(encoder, symmetry) for state in states]
        sizes = [len(graph["x"]) for graph in graphs]
        starts = np.cumsum([0, *sizes], dtype=np.int32)
        links = [
            np.where(graph["neighbors"] < 0, -1, graph["neighbors"] + start)
            for graph, start in zip(graphs, starts, strict=False)
        ]
        x = np.concatenate([graph["x"] for graph in graphs])
        owners = np.repeat(np.arange(len(graphs), dtype=np.int32), sizes)
        tensor = torch.from_numpy
        return cls(tensor(x), tensor(np.concatenate(links)), tensor(owners), tensor(starts))

    @property
    def graphs(self) -> int:
        return self.node_ptr.shape[0] - 1

    def tensors(self) -> tuple[Tensor, ...]:
        return self.x, self.neighbors, self.node_graph, self.node_ptr

    def to(self, device: torch.device | str) -> "GraphBatch":
        # Only CUDA orders a copy that does not block against what the host does next.
        ordered = torch.device(device).type == "cuda"
        x, links, owners, starts = (t.to(device, non_blocking=ordered) for t in self.tensors())
        return GraphBatch(x, links, owners, starts, self.width)

    def head(self, graphs: int, nodes: int) -> "GraphBatch":
        return GraphBatch(
            self.x[:nodes],
            self.neighbors[:nodes],
            self.node_graph[:nodes],
            self.node_ptr[: graphs + 1],
            self.width,
        )

    def features(self) -> Tensor:
        return self.x.float().mul_(LEVEL) if self.x.dtype == torch.uint8 else self.x

    @property
    def taps(self) -> Tensor:
        """[nodes * 7]: each node, then its neighbours, as rows of a table whose row 0 is zero."""
        own = torch.arange(self.x.shape[0], dtype=torch.int32, device=self.x.device)
        return torch.cat([own.unsqueeze(1), self.neighbors], dim=1).flatten() + 1

    @cached_property
    def edges(self) -> tuple[Tensor, Tensor]:
        """PyG's `edge_index`, and the direction in which each edge's target sees its source."""
        target, direction = (self.neighbors >= 0).nonzero(as_tuple=True)
        return torch.stack([self.neighbors[target, direction].long(), target]), direction

    def to_pyg(self) -> "Batch":
        from torch_geometric.data import Batch

        edge_index, edge_type = self.edges
        return Batch(
            x=self.features(),
            edge_index=edge_index,
            edge_type=edge_type,
            batch=self.node_graph.long(),
            ptr=self.node_ptr.long(),
        )


class Buffers:
    """Host memory that the core writes batches into. It grows and is otherwise reused."""

    def __init__(self, features: int, compact: bool, pinned: bool) -> None:
        self._row = features, torch.uint8 if compact else torch.float32
        self.pinned = pinned
        self._allocate(0, 0)

    def _allocate(self, graphs: int, nodes: int) -> None:
        def zeros(*shape: int, dtype: torch.dtype = torch.int32) -> Tensor:
            return torch.zeros(shape, dtype=dtype, pin_memory=self.pinned)

        x = zeros(nodes, self._row[0], dtype=self._row[1])
        self.batch = GraphBatch(x, zeros(nodes, DEGREE), zeros(nodes), zeros(graphs + 1))
        self.arrays: list[NDArray[Any]] = [tensor.numpy() for tensor in self.batch.tensors()]
        # One number a node and one a graph: the network's outputs, or its targets.
        self.by_node = zeros(nodes, dtype=torch.float32)
        self.by_graph = zeros(graphs, dtype=torch.float32)
        self.mask = zeros(nodes, dtype=torch.bool)

    def reserve(self, graphs: int, nodes: int) -> None:
        if graphs > len(self.by_graph) or nodes > len(self.by_node):
            self._allocate(
                max(graphs * 3 // 2, len(self.by_graph)), max(nodes * 3 // 2, len(self.by_node))
            )
