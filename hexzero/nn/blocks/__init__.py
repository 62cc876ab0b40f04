"""The blocks that `model.block` can name, each in a file of its own."""

import inspect
from functools import partial
from typing import Any

from torch import nn

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part, find_class
from hexzero.config.network import ModelConfig
from hexzero.graphs.batch import BatchSpec
from hexzero.nn.blocks.normalised import NormalisedBlock
from hexzero.nn.blocks.relu import ReluBlock

BUILT_IN: dict[str, type[nn.Module]] = {"normalised": NormalisedBlock, "relu": ReluBlock}


def _class_of(model: ModelConfig) -> type[nn.Module]:
    if not isinstance(model.block, str):
        return find_class(str(model.block["_target_"]), nn.Module, "model.block._target_")
    if model.block not in BUILT_IN:
        raise InputError(
            f"model.block={model.block}: choose {', '.join(BUILT_IN)}, "
            "or a class of your own as {_target_: my_module.MyBlock}"
        )
    return BUILT_IN[model.block]


def follows_pool_every(model: ModelConfig) -> bool:
    fixed = isinstance(model.block, dict) and "pooled" in model.block
    return "pooled" in inspect.signature(_class_of(model)).parameters and not fixed


def build_block(model: ModelConfig, spec: BatchSpec, place: int) -> nn.Module:
    """`place` counts from 1."""
    given: dict[str, Any] = {}
    if follows_pool_every(model):
        given["pooled"] = model.pool_every > 0 and place % model.pool_every == 0
    if model.conv != "direction":
        from hexzero.nn.pyg import PygConv  # torch-geometric is slow to import

        given["conv"] = partial(PygConv, model)
    if isinstance(model.block, str):
        return _class_of(model)(spec, model.channels, **given)
    return build_part(model.block, nn.Module, "model.block", spec, model.channels, **given)
