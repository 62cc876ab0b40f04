"""The policy and value network. No weight depends on the size of the board."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import torch
from torch import Tensor, nn

from hexzero import _core
from hexzero.config import GameConfig, ModelConfig, Settings
from hexzero.nn import ops
from hexzero.nn.batch import DEGREE, Buffers, GraphBatch


class NetworkSpec(Settings):
    """All that is needed to rebuild a network."""

    game: GameConfig
    encoder: Literal["tactical", "plain"]
    model: ModelConfig

    def buffers(self, pinned: bool = False) -> Buffers:
        features, compact, _ = self.game.start().encoder_format(self.encoder)
        return Buffers(features, compact, pinned)


class DirectionConv(nn.Module):
    """PyG's RGCNConv with one relation for each direction, then the residual and a ReLU."""

    def __init__(self, channels: int, gain: float) -> None:
        super().__init__()
        taps = 1 + DEGREE
        scale = gain * (2 / (taps * channels)) ** 0.5
        self.weight = nn.Parameter(scale * torch.randn(taps, channels, channels))
        self.bias = nn.Parameter(torch.zeros(channels))
        self.packed: _core.PackedWeight | None = None

    def forward(self, x: Tensor, batch: GraphBatch, residual: Tensor | None = None) -> Tensor:
        return ops.convolve(x, self.weight, self.bias, residual, batch, self.packed)


class Block(nn.Module):
    """Two convolutions around a skip. A pooled block also tells each node about its whole graph."""

    def __init__(self, first: nn.Module, second: nn.Module, channels: int, pooled: bool) -> None:
        super().__init__()
        self.first, self.second = first, second
        self.summary = nn.Linear(2 * channels, channels, bias=False) if pooled else None
        if self.summary is not None:
            nn.init.zeros_(self.summary.weight)

    def forward(self, x: Tensor, batch: GraphBatch) -> Tensor:
        hidden = self.first(x, batch)
        if self.summary is not None:
            x = self.summary(ops.pool(hidden, batch)).index_select(0, batch.node_graph).add_(x)
        return self.second(hidden, batch, x)


class Network(nn.Module):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec = spec
        model, channels = spec.model, spec.model.channels
        conv: Callable[[float], nn.Module] = partial(DirectionConv, channels)
        if model.conv != "direction":
            from hexzero.nn.pyg import PygConv

            conv = partial(PygConv, model)
        self.stem = nn.Linear(spec.game.start().encoder_format(spec.encoder)[0], channels)
        # There is no normalisation, so each block starts close to the identity.
        self.blocks = nn.ModuleList(
            Block(
                conv(1.0), conv(0.1), channels, model.pool_every > 0 and i % model.pool_every == 0
            )
            for i in range(1, model.blocks + 1)
        )
        self.policy = nn.Linear(channels, 1, bias=False)
        self.value = nn.Sequential(
            nn.Linear(2 * channels, 2 * channels), nn.ReLU(), nn.Linear(2 * channels, 1)
        )

    def forward(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """A logit for each node, and for each graph a score whose tanh is the mover's value."""
        x = self.stem(batch.features()).relu_()
        for block in self.blocks:
            x = block(x, batch)
        return self.policy(x).squeeze(1).float(), self.value(ops.pool(x, batch)).squeeze(1).float()

    def pack(self, fixed_point: bool = True) -> None:
        """Prepares the CPU kernels for inference. Call again whenever the weights change."""
        for layer in self.modules():
            if isinstance(layer, DirectionConv) and layer.weight.shape[1] % 16 == 0:
                layer.packed = _core.PackedWeight(layer.weight.detach().numpy(), fixed=fixed_point)
