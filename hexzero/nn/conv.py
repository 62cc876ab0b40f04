"""The fast convolution."""

import torch
from torch import Tensor, nn

from hexzero.graphs.batch import DEGREE, GraphBatch
from hexzero.kernels import ops


class DirectionConv(nn.Module):
    """PyG's RGCNConv with a relation for each direction, then the residual, then a ReLU.

    Without `activation` it is linear. If it is `mirrored`, opposite taps share a weight.
    """

    def __init__(
        self, channels: int, gain: float = 1.0, activation: bool = True, mirrored: bool = False
    ) -> None:
        super().__init__()
        self.activation, self.mirrored = activation, mirrored
        weight = torch.empty(1 + (DEGREE // 2 if mirrored else DEGREE), channels, channels)
        # Filling a meta tensor would import torch's compiler, which takes longer than torch itself.
        if not weight.is_meta:
            weight.normal_().mul_(gain * (2 / ((1 + DEGREE) * channels)) ** 0.5)
        self.register_parameter("tied" if mirrored else "weight", nn.Parameter(weight))
        self.bias = nn.Parameter(torch.zeros(channels))

    tied: Tensor
    weight: Tensor

    @property
    def matrix(self) -> Tensor:
        """The parameter: [7, in, out], or [4, in, out] if it is mirrored."""
        return self.tied if self.mirrored else self.weight

    @property
    def kernel(self) -> Tensor:
        """[7, in, out]: the weights of the node itself, and of each tap."""
        return torch.cat([self.tied, self.tied[1:]]) if self.mirrored else self.weight

    def forward(self, x: Tensor, batch: GraphBatch, residual: Tensor | None = None) -> Tensor:
        return ops.convolve(x, self.kernel, self.bias, residual, batch, self.activation)
