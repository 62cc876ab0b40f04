"""Any torch-geometric convolution as a layer of the network."""

import inspect
import sys
from typing import Any

import torch
import torch_geometric.nn
from torch import Tensor, nn
from torch.nn import functional

from hexzero.config import ModelConfig, parse
from hexzero.errors import InputError
from hexzero.nn.batch import DEGREE, GraphBatch
from hexzero.nn.network import Network, NetworkSpec


def find_conv(name: str) -> type:
    """A stock layer by its name, or `module.Class` from a module that is already imported.

    The name may come from a file, so nothing is imported on its word.
    """
    module_name, _, class_name = name.rpartition(".")
    module = sys.modules.get(module_name) if module_name else torch_geometric.nn
    if module is None:
        raise InputError(
            f"the layer {name} needs its module: import {module_name} first, "
            f"or run `hexzero --import {module_name} ...`"
        )
    found = vars(module).get(class_name)
    if not (isinstance(found, type) and issubclass(found, torch_geometric.nn.MessagePassing)):
        raise InputError(f"model.conv={name} is not a torch-geometric MessagePassing class")
    return found


class PygConv(nn.Module):
    """Fills in the constructor arguments that it recognises, and passes on edge directions."""

    def __init__(self, model: ModelConfig, gain: float) -> None:
        super().__init__()
        layer, channels = find_conv(model.conv), model.channels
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
        return (out if residual is None else out + residual).relu()


def as_stock_layers(network: Network) -> Network:
    """The same function as a `direction` network, in RGCNConv layers."""
    values = network.spec.model_dump()
    values["model"].update(conv="RGCNConv", conv_args={"aggr": "add"})
    stock = Network(parse(NetworkSpec, values))
    weights = {}
    for name, tensor in network.state_dict().items():
        layer, _, kind = name.rpartition(".")
        if not layer.endswith(("first", "second")):
            weights[name] = tensor
        elif kind == "bias":
            weights |= {f"{layer}.conv.bias": tensor, f"{layer}.gain": torch.tensor(1.0)}
        else:
            weights |= {f"{layer}.conv.root": tensor[0], f"{layer}.conv.weight": tensor[1:]}
    stock.load_state_dict(weights)
    return stock
