"""A network in torch-geometric's stock layers, to compare with."""

import copy

import torch

from hexzero.config.network import ModelConfig
from hexzero.nn.conv import DirectionConv
from hexzero.nn.network import Network
from hexzero.nn.pyg import PygConv


@torch.no_grad()
def as_stock_layers(network: Network) -> Network:
    """The same function, with an RGCNConv in place of each DirectionConv."""
    stock = copy.deepcopy(network)
    stock.native_blocks = False
    for name, fast in network.named_modules():
        if isinstance(fast, DirectionConv):
            model = ModelConfig(channels=len(fast.bias), conv="RGCNConv", conv_args={"aggr": "add"})
            stock.set_submodule(name, layer := PygConv(model, 1.0, fast.activation))
            weights = {"root": fast.kernel[0], "weight": fast.kernel[1:], "bias": fast.bias}
            layer.conv.load_state_dict(weights)
    return stock
