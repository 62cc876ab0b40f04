"""A block with a layer norm ahead of its convolutions. Its trunk takes either sign."""

from collections.abc import Mapping
from typing import ClassVar

import torch
from torch import Tensor, nn

from hexzero.graphs.batch import BatchSpec, GraphBatch
from hexzero.kernels import ops, torch_ops
from hexzero.kernels.cpu_blocks import Described
from hexzero.nn.blocks.base import Block
from hexzero.nn.conv import DirectionConv


class NormalisedBlock(Block):
    """x + conv(relu(conv(relu(layer_norm(x))))). A pooled one adds a summary of the whole graph.

    Each convolution reads the output of a ReLU, as the 8-bit kernels need.
    """

    fused_bytes: ClassVar[Mapping[str, tuple[int, int]]] = {
        "cpu_kernels": (24, 12),
        "triton": (40, 9),
    }

    def __init__(self, spec: BatchSpec, channels: int, pooled: bool = False) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.first = DirectionConv(channels, mirrored=spec.mirrored)
        self.second = DirectionConv(channels, 0.1, activation=False, mirrored=spec.mirrored)
        self.summary = nn.Linear(2 * channels, channels, bias=False) if pooled else None
        if self.summary is not None:
            nn.init.zeros_(self.summary.weight)

    def forward(self, x: Tensor, batch: GraphBatch) -> Tensor:
        # The trunk stays in float32 under autocast, or a deep block's small step would round away.
        x = x.to(self.norm.weight.dtype)
        hidden = self.first(self.norm(x).to(torch_ops.autocast_dtype(x)).relu(), batch)
        if self.summary is not None:
            x = ops.add_per_graph(x, self.summary(ops.pool(hidden, batch)), batch)
        return self.second(hidden, batch, x)

    @torch.no_grad()
    def centre(self) -> None:
        """Drops what it adds to all channels alike, which the norms that read the trunk ignore.

        No loss holds that part back, and Muon magnifies the rounding errors of a fixed-point
        gradient in it. Left alone it grows, until it swamps the integer kernels.
        """
        if (matrix := self.second.matrix).requires_grad:
            matrix -= matrix.mean(-1, keepdim=True)

    def describe(self) -> Described:
        weights: list[Tensor] = [self.norm.weight, self.norm.bias]
        weights += [self.first.kernel, self.first.bias, self.second.kernel, self.second.bias]
        weights += [] if self.summary is None else [self.summary.weight]
        return Described(weights, self.summary is not None, normalised=True)
