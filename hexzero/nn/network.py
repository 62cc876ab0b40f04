"""The policy and value network. No weight depends on the size of the board."""

import dataclasses
import logging
from collections.abc import Mapping
from functools import cached_property

import torch
from torch import Tensor, nn

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part
from hexzero.graphs.batch import BatchSpec, GraphBatch
from hexzero.kernels import cpu_blocks, ops
from hexzero.nn.blocks import build_block
from hexzero.nn.blocks.base import declared
from hexzero.nn.blocks.normalised import NormalisedBlock
from hexzero.nn.capture import obstacle_to_capture, obstacle_to_padding
from hexzero.nn.conv import DirectionConv
from hexzero.nn.heads import GraphHead, NodeHead
from hexzero.nn.spec import NetworkSpec

VALUE_LEAK = 0.25  # as in native/kernels/network.cpp

log = logging.getLogger(__name__)


class Network(nn.Module):
    """What search and training run: extra features, the built-in network or a user's, and heads.

    docs/extending.md says what each of a user's classes is given and must return.
    """

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.spec, model = spec, spec.model
        self.features = nn.ModuleDict(
            {
                name: build_part(part, nn.Module, f"model.features.{name}", spec.batch)
                for name, part in model.features.items()
            }
        )
        self.inputs = self._with_feature_names(spec.batch)
        self.body: nn.Module | None = None
        self.native_blocks = False  # whether the core knows them all
        if model.network:
            self.body = build_part(model.network, nn.Module, "model.network", self.inputs)
            self.blocks = nn.ModuleList()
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
        self.stem = nn.Linear(len(self.inputs.features), channels)
        self.blocks = nn.ModuleList(
            build_block(model, self.inputs, 1 + i) for i in range(model.blocks)
        )
        self.after_stem, self.before_heads = declared(self.blocks[0], "ends")(channels)
        # A user's subclass inherits a description, and may compute something else.
        self.native_blocks = isinstance(model.block, str) and all(self.describe_blocks())
        self.policy = nn.Linear(channels, 1, bias=False)
        # Pooled features are all positive and vary little, so a plain ReLU after them may stay off.
        activation = nn.ReLU() if model.unnormalised else nn.LeakyReLU(VALUE_LEAK)
        self.value = nn.Sequential(
            nn.Linear(2 * channels, 2 * channels), activation, nn.Linear(2 * channels, 1)
        )

    @property
    def standard(self) -> bool:
        """Whether the core can run all that a search needs of it."""
        return self.native_blocks and not self.features

    def describe_blocks(self) -> list[cpu_blocks.Described]:
        return [declared(block, "describe")() for block in self.blocks]

    @property
    def built_in(self) -> bool:
        """Whether it is wholly hexzero's code, which needs no trial and draws no random numbers."""
        model = self.spec.model
        own = isinstance(model.block, str) and model.conv == "direction" and self.body is None
        ready_made = all(type(head) in (NodeHead, GraphHead) for head in self.heads.values())
        return own and ready_made and not self.features

    @cached_property
    def capturable(self) -> bool:
        """Whether a search may pad its batches, and replay it as a CUDA graph."""
        if self.standard or self.built_in:
            return True
        if obstacle := self._objection() or obstacle_to_capture(self):
            log.warning("the network runs without padding or CUDA graphs, as %s", obstacle)
        return not obstacle

    @cached_property
    def learns_padded(self) -> bool:
        """Whether the learner may pad its batches. A BatchNorm, for one, would see the padding."""
        return self.built_in or not (self._objection() or obstacle_to_padding(self, training=True))

    def _objection(self) -> str | None:
        unwilling = (m for m in self.modules() if m is not self and not declared(m, "capturable"))
        return next((f"{type(m).__name__} is not capturable" for m in unwilling), None)

    def hidden_matrices(self) -> list[Tensor]:
        """The weights that Muon trains: not those that read the features or give the outputs."""
        others = [*self.features.modules(), *self.heads.modules()]
        matrices = [m for block in self.blocks for m in declared(block, "hidden_matrices")()]
        if self.body is not None:
            matrices = declared(self.body, "hidden_matrices")()
            if not hasattr(self.body, "hidden_matrices"):
                readers = (m for m in matrices if m.shape[1:] == (len(self.inputs.features),))
                stem = next(readers, None)
                matrices = [m for m in matrices if m is not stem]
        elif not self.spec.model.unnormalised:
            matrices.append(self.get_parameter("value.0.weight"))
        if not set(matrices) <= {p for p in self.parameters() if p.ndim > 1}:
            raise InputError("hidden_matrices must give parameters of two or more dimensions")
        return [*matrices, *(m.matrix for m in others if isinstance(m, DirectionConv))]

    def slow_weights(self) -> list[Tensor]:
        """Those of a `relu` network that read pooled features."""
        if not self.spec.model.unnormalised:
            return []
        ends = "summary.weight", "value.0.weight"
        own = ((n, p) for n, p in self.named_parameters() if n.startswith(("blocks.", "value.")))
        return [parameter for name, parameter in own if name.endswith(ends)]

    def centre(self) -> None:
        """For after each update. Only in built-in blocks: others may lack the norms or layers."""
        for block in self.blocks:
            if self.native_blocks and isinstance(block, NormalisedBlock):
                block.centre()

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

    def _run_trunk(self, x: Tensor, batch: GraphBatch) -> Tensor:
        last = self.before_heads
        if self.native_blocks and cpu_blocks.suits(x) and not _hooked(self.blocks, last):
            return cpu_blocks.run(self.describe_blocks(), last, x, batch)
        for block in self.blocks:
            shape, x = x.shape, block(x, batch)
            if not isinstance(x, Tensor) or x.shape != shape:
                raise InputError(f"model.block must return the new x, of the shape {list(shape)}")
        return last(x)

    def _run_body(self, batch: GraphBatch) -> Mapping[str, Tensor]:
        if self.body is not None:
            return _checked(self.body(batch), batch, bool(self.heads))
        x = self._run_trunk(self.after_stem(self.stem(batch.features())), batch)
        policy = self.inputs.by_cell(self.policy(x).squeeze(1).float(), batch)
        return {"policy": policy, "value": self.value(ops.pool(x, batch)).squeeze(1), "nodes": x}

    def forward(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """A logit for each node, and for each graph a score whose tanh is the mover's value."""
        outputs = self._run_body(self.with_features(batch))
        return outputs["policy"].float(), outputs["value"].float()

    def outputs(self, batch: GraphBatch, heads: bool = True) -> dict[str, Tensor]:
        """Those two as `policy` and `value`, with the network's other outputs and every head's."""
        batch = self.with_features(batch)
        outputs = dict(self._run_body(batch))
        if heads:
            outputs |= {name: head(outputs["nodes"], batch) for name, head in self.heads.items()}
        return {name: t if name == "nodes" else t.float() for name, t in outputs.items()}


def _hooked(*parts: nn.Module) -> bool:
    """The core would pass by the hooks with which a callback looks at the learner's layers."""
    modules = (module for part in parts for module in part.modules())
    return any(m._forward_hooks or m._forward_pre_hooks or m._backward_hooks for m in modules)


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
