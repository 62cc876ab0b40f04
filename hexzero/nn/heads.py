"""Ready-made heads. Only training runs them, so they cost a search nothing."""

from torch import Tensor, nn

from hexzero.graphs.batch import BatchSpec, GraphBatch
from hexzero.kernels import ops


class NodeHead(nn.Module):
    """A number for each node."""

    def __init__(self, spec: BatchSpec, channels: int) -> None:
        super().__init__()
        self.spec, self.linear = spec, nn.Linear(channels, 1)

    def forward(self, nodes: Tensor, batch: GraphBatch) -> Tensor:
        return self.spec.by_cell(self.linear(nodes).squeeze(1).float(), batch)


class GraphHead(nn.Module):
    """A number for each graph."""

    def __init__(self, spec: BatchSpec, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * channels, 1)

    def forward(self, nodes: Tensor, batch: GraphBatch) -> Tensor:
        return self.linear(ops.pool(nodes, batch)).squeeze(1)
