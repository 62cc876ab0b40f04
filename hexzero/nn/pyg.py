"""The built-in network in torch-geometric's stock layers."""

import torch

from hexzero.config import parse
from hexzero.nn.network import Network, NetworkSpec
from hexzero.nn.pyg_conv import PygConv, find_conv

__all__ = ["PygConv", "as_stock_layers", "find_conv"]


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
            tensor = network.get_submodule(layer).weight.detach()  # type: ignore[operator]
            weights |= {f"{layer}.conv.root": tensor[0], f"{layer}.conv.weight": tensor[1:]}
    stock.load_state_dict(weights)
    return stock
