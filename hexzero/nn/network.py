"""The policy and value network. No weight depends on the size of the board."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor, nn

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part
from hexzero.graphs.batch import DEGREE, BatchSpec, GraphBatch
from hexzero.kernels import cpu_blocks, ops
from hexzero.nn.spec import NetworkSpec

__all__ = ["Block", "DirectionConv", "MirroredConv", "Network", "NetworkSpec"]


def _matrices(count: int, channels: int, gain: float) -> nn.Parameter:
    scale = gain * (2 / ((1 + DEGREE) * channels)) ** 0.5
    weight = torch.empty(count, channels, channels)
    # Filling a meta tensor would import torch's compiler, which takes longer than torch itself.
    return nn.Parameter(weight if weight.is_meta else weight.normal_().mul_(scale))


class DirectionConv(nn.Module):
    """PyG's RGCNConv with one relation for each direction, then the residual and a ReLU."""

    def __init__(self, channels: int, gain: float = 1.0) -> None:
        super().__init__()
        self._make_weight(channels, gain)
        self.bias = nn.Parameter(torch.zeros(channels))

    def _make_weight(self, channels: int, gain: float) -> None:
        self.weight: Tensor = _matrices(1 + DEGREE, channels, gain)  # [taps, in, out]

    @property
    def matrix(self) -> Tensor:
        """The parameter behind `weight`."""
        return self.weight

    def forward(self, x: Tensor, batch: GraphBatch, residual: Tensor | None = None) -> Tensor:
        return ops.convolve(x, self.weight, self.bias, residual, batch)


class MirroredConv(DirectionConv):
    """Opposite taps share a weight."""

    def _make_weight(self, channels: int, gain: float) -> None:
        self.tied = _matrices(1 + DEGREE // 2, channels, gain)

    @property
    def matrix(self) -> Tensor:
        return self.tied

    @property
    def weight(self) -> Tensor:  # type: ignore[override]
        return torch.cat([self.tied, self.tied[1:]])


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
            x = ops.add_per_graph(x, self.summary(ops.pool(hidden, batch)), batch)
        return self.second(hidden, batch, x)

    def describe(self) -> cpu_blocks.Described:
        """For the core, if its layers are DirectionConvs."""
        weights = [self.first.weight, self.first.bias, self.second.weight, self.second.bias]
        if self.summary is None:
            return cpu_blocks.Described("relu", weights)
        return cpu_blocks.Described("relu_pooled", [*weights, self.summary.weight])


class Network(nn.Module):
    """What search and training run: extra features, the built-in network or a user's, and heads.

    docs/extending.md says what each of a user's classes is given and must return.
    """

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec, model = spec, spec.model
        # Whether search needs only the built-in layers, which the fastest paths are written for.
        self.standard = model.conv == "direction" and not (model.network or model.features)
        self.features = nn.ModuleDict(
            {
                name: build_part(part, nn.Module, f"model.features.{name}", spec.batch)
                for name, part in model.features.items()
            }
        )
        self.inputs = self._with_feature_names(spec.batch)
        self.body: nn.Module | None = None
        if model.network:
            self.body = build_part(model.network, nn.Module, "model.network", self.inputs)
        else:
            self._build_own_body()
        channels = model.channels if self.body is None else getattr(self.body, "channels", None)
        if model.heads and channels is None:
            raise InputError("model.heads need the network to have `channels`, and to give `nodes`")
        self.heads = nn.ModuleDict(
            {
                name: build_part(part, nn.Module, f"model.heads.{name}", self.inputs, channels)
                for name, part in model.heads.items()
            }
        )

    def _with_feature_names(self, batch: BatchSpec) -> BatchSpec:
        names = list(batch.features)
        for name, feature in self.features.items():
            names += getattr(feature, "names", [name])
        compact = batch.compact and not self.features
        return dataclasses.replace(batch, features=tuple(names), compact=compact)

    def _build_own_body(self) -> None:
        model, channels = self.spec.model, self.spec.model.channels
        layer = MirroredConv if self.inputs.mirrored else DirectionConv
        conv: Callable[[float], nn.Module] = partial(layer, channels)
        if model.conv != "direction":
            from hexzero.nn.pyg_conv import PygConv  # torch-geometric is slow to import

            conv = partial(PygConv, model)
        self.stem = nn.Linear(len(self.inputs.features), channels)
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

    def with_features(self, batch: GraphBatch) -> GraphBatch:
        if not self.features:
            return batch
        columns = [batch.features()]
        for name, feature in self.features.items():
            extra = feature(batch)
            columns.append((extra[:, None] if extra.ndim == 1 else extra).to(columns[0].dtype))
            if columns[-1].shape != (batch.x.shape[0], len(getattr(feature, "names", [name]))):
                raise InputError(
                    f"model.features.{name} gave the shape {list(extra.shape)}: it must give a "
                    "number for each node, or a column for each of its `names`"
                )
        return dataclasses.replace(batch, x=torch.cat(columns, dim=1))

    def _run_body(self, batch: GraphBatch) -> Mapping[str, Tensor]:
        if self.body is not None:
            return _checked(self.body(batch), batch, bool(self.heads))
        x = self.stem(batch.features()).relu_()
        if cpu_blocks.suits(x) and self.spec.model.conv == "direction":
            x = cpu_blocks.run([block.describe() for block in self.blocks], x, batch)
        else:
            for block in self.blocks:
                x = block(x, batch)
        policy = self.inputs.by_cell(self.policy(x).squeeze(1).float(), batch)
        return {"policy": policy, "value": self.value(ops.pool(x, batch)).squeeze(1), "nodes": x}

    def forward(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """A logit for each node, and for each graph a score whose tanh is the mover's value."""
        outputs = self._run_body(self.with_features(batch))
        return outputs["policy"].float(), outputs["value"].float()

    def outputs(self, batch: GraphBatch) -> dict[str, Tensor]:
        """Those two as `policy` and `value`, with the network's other outputs and every head's."""
        batch = self.with_features(batch)
        outputs = dict(self._run_body(batch))
        outputs |= {name: head(outputs["nodes"], batch) for name, head in self.heads.items()}
        return {name: t if name == "nodes" else t.float() for name, t in outputs.items()}


def _checked(outputs: object, batch: GraphBatch, has_heads: bool) -> Mapping[str, Tensor]:
    needed = {"policy", "value", *["nodes"] * has_heads}
    if not isinstance(outputs, Mapping) or not needed <= outputs.keys():
        raise InputError(f"model.network must return a dict with {', '.join(sorted(needed))}")
    for name, each, count in (
        ("policy", "node", batch.x.shape[0]),
        ("value", "graph", batch.graphs),
    ):
        if outputs[name].shape != (count,):
            raise InputError(
                f"model.network gave {name} the shape {list(outputs[name].shape)}, "
                f"not [{count}], a number for each {each}"
            )
    return outputs
