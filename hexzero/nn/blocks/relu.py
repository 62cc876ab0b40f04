"""The block of releases 0.1 and 0.2, and of PyG's layers. Its trunk is never negative.

It has no normalisation, so the learner must hold its activations down, and slow its pool readers.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from torch import Tensor, nn

from hexzero.graphs.batch import BatchSpec, GraphBatch
from hexzero.kernels import ops
from hexzero.kernels.cpu_blocks import Described
from hexzero.nn.blocks.base import Block
from hexzero.nn.conv import DirectionConv


class ReluBlock(Block):
    """Two convolutions around a skip. A pooled one also tells each node about its whole graph.

    `conv` makes another layer from a gain. Like DirectionConv, that must end in a ReLU.
    """

    fused_bytes: ClassVar[Mapping[str, tuple[int, int]]] = {
        "cpu_kernels": (24, 12),
        "triton": (26, 5),
    }

    def __init__(
        self,
        spec: BatchSpec,
        channels: int,
        pooled: bool = False,
        conv: Callable[[float], Any] | None = None,
    ) -> None:
        super().__init__()
        conv = conv or partial(DirectionConv, channels, mirrored=spec.mirrored)
        # With no normalisation, each block must start close to the identity.
        self.first: Any = conv(1.0)
        self.second: Any = conv(0.1)
        self.summary = nn.Linear(2 * channels, channels, bias=False) if pooled else None
        if self.summary is not None:
            nn.init.zeros_(self.summary.weight)

    @property
    def _fast(self) -> bool:
        return isinstance(self.first, DirectionConv)

    def forward(self, x: Tensor, batch: GraphBatch) -> Tensor:
        hidden = self.first(x, batch)
        if self.summary is not None:
            x = ops.add_per_graph(x, self.summary(ops.pool(hidden, batch)), batch)
        return self.second(hidden, batch, x)

    def ends(self, channels: int) -> tuple[nn.Module, nn.Module]:
        return nn.ReLU(inplace=True), nn.Identity()

    def hidden_matrices(self) -> list[Tensor]:
        return [self.first.matrix, self.second.matrix] if self._fast else []

    def start_as_identity(self, x: Tensor, batch: GraphBatch) -> None:
        (self.second.matrix if self._fast else self.second.gain).zero_()

    def describe(self) -> Described | None:
        if not self._fast:
            return None
        weights = [self.first.kernel, self.first.bias, self.second.kernel, self.second.bias]
        weights += [] if self.summary is None else [self.summary.weight]
        return Described(weights, self.summary is not None, normalised=False)
