"""torch-geometric's convolutions as layers of the network."""

import inspect
from typing import Any

import torch
import torch_geometric.nn
from torch import Tensor, nn
from torch.nn import functional

from hexzero.base.errors import InputError
from hexzero.base.parts import find_class
from hexzero.config.network import ModelConfig
from hexzero.graphs.batch import DEGREE, GraphBatch


class PygConv(nn.Module):
    """Fills in the constructor arguments that it recognises, and passes on edge directions."""

    capturable = False  # the number of edges depends on the data

    def __init__(self, model: ModelConfig, gain: float, activation: bool = True) -> None:
        super().__init__()
        self.activation = activation
        path = model.conv if "." in model.conv else f"torch_geometric.nn.{model.conv}"
        base, channels = torch_geometric.nn.MessagePassing, model.channels
        layer = find_class(path, base, "model.conv", "torch-geometric MessagePassing")
        known: dict[str, Any] = {
            "in_channels": channels,
            "out_channels": channels,
            "channels": channels,
            "num_relations": DEGREE,
            "edge_dim": DEGREE,
            "nn": nn.Sequential(
                nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, channels)
            ),
        }
        wanted = inspect.signature(layer).parameters
        arguments = {key: value for key, value in known.items() if key in wanted}
        try:
            self.conv = layer(**{**arguments, **model.conv_args})
        except (TypeError, ValueError, AssertionError) as error:
            raise InputError(f"model.conv_args do not suit {model.conv}: {error}") from None
        self.gain = nn.Parameter(torch.tensor(gain))
        self._typed = "edge_type" in inspect.signature(self.conv.forward).parameters
        self._attributed = "edge_dim" in arguments

    def forward(self, x: Tensor, batch: GraphBatch, residual: Tensor | None = None) -> Tensor:
        edge_index, direction = batch.edges
        extras = {}
        if self._typed:
            extras["edge_type"] = direction
        if self._attributed:
            extras["edge_attr"] = functional.one_hot(direction, DEGREE).to(x.dtype)
        out = self.conv(x, edge_index, **extras) * self.gain
        if out.shape != x.shape:
            raise InputError(
                f"model.conv must keep {x.shape[1]} channels but gives {out.shape[1]}: "
                "with several heads, add concat: false to model.conv_args"
            )
        out = out if residual is None else out + residual
        return out.relu() if self.activation else out
