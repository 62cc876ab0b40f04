"""Losses and diagnostics. Each is a mean over graphs, so a large graph counts no more."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn import functional

from hexzero.base.errors import InputError
from hexzero.graphs.batch import BatchSpec, GraphBatch


@dataclass(frozen=True)
class Targets:
    legal: Tensor  # [nodes] bool
    policy: Tensor  # [nodes], summing to 1 within a graph
    value: Tensor  # [graphs], -1 to 1 for the mover
    # The encoder's auxiliary targets that a loss asked for. NaN is unknown.
    auxiliary: Mapping[str, Tensor] = field(default_factory=dict)

    @property
    def graphs(self) -> int:
        """A padded batch has more. Their nodes are not legal, and their other targets unknown."""
        return len(self.value)


def log_policy(logits: Tensor, legal: Tensor, batch: GraphBatch) -> Tensor:
    """Log-softmax over each graph's legal nodes. The others are very low, but finite."""
    graph = batch.node_graph.long()
    logits = logits.masked_fill(~legal, -1e9)
    zeros = logits.new_zeros(batch.graphs)
    top = zeros.scatter_reduce(0, graph, logits.detach(), "amax", include_self=False)
    shifted = logits - top.index_select(0, graph)
    return shifted - zeros.index_add(0, graph, shifted.exp()).log().index_select(0, graph)


def losses(
    logits: Tensor, scores: Tensor, batch: GraphBatch, targets: Targets
) -> dict[str, Tensor]:
    """Keyed by the name of the TensorBoard curve."""
    log_p = log_policy(logits, targets.legal, batch)
    scores = scores[: targets.graphs]
    policy = -(targets.policy * log_p).sum() / targets.graphs
    # tanh(s) = 2 * sigmoid(2 * s) - 1
    value = functional.binary_cross_entropy_with_logits(2 * scores, (1 + targets.value) / 2)
    with torch.no_grad():
        diagnostics = {
            "policy/entropy": -(log_p.exp() * log_p * targets.legal).sum() / targets.graphs,
            "policy/target_entropy": torch.special.entr(targets.policy).sum() / targets.graphs,
            "value/accuracy": ((scores > 0) == (targets.value > 0)).float().mean(),
        }
    return {"loss/policy": policy, "loss/value": value, **diagnostics}


def calibration_error(values: Tensor, outcomes: Tensor, bins: int = 10) -> Tensor:
    """How far the chances of winning that were claimed are from those seen, over bins of claims."""
    where = ((values + 1) / 2 * bins).long().clamp(0, bins - 1)
    gaps = values.new_zeros(bins).index_add(0, where, (values - outcomes) / 2)
    return gaps.abs().sum() / len(values)


class Loss:
    """A further term of the loss. It is built as `cls(spec, **arguments)`."""

    # The encoder's auxiliary targets that it reads.
    targets: tuple[str, ...] = ()

    def __init__(self, spec: BatchSpec) -> None:
        self.spec = spec

    def __call__(
        self, outputs: Mapping[str, Tensor], batch: GraphBatch, targets: Targets
    ) -> Tensor:
        """One number, which is added to the loss as it is."""
        raise NotImplementedError


class _HeadLoss(Loss):
    def __init__(
        self, spec: BatchSpec, head: str, target: str | None = None, weight: float = 1.0
    ) -> None:
        super().__init__(spec)
        self.head, self.targets, self.weight = head, (target or head,), weight

    def _pair(self, outputs: Mapping[str, Tensor], targets: Targets) -> tuple[Tensor, Tensor]:
        [name] = self.targets
        target = targets.auxiliary[name]
        if self.head not in outputs or outputs[self.head].shape != target.shape:
            raise InputError(
                f"the target {name} needs an output {self.head!r} with a number for each "
                f"{self.spec.targets[name]}: add it to model.heads"
            )
        return outputs[self.head], target


class SignLoss(_HeadLoss):
    """Teaches a head's tanh a target from -1 to 1, by cross-entropy."""

    def __call__(
        self, outputs: Mapping[str, Tensor], batch: GraphBatch, targets: Targets
    ) -> Tensor:
        scores, target = self._pair(outputs, targets)
        known = (~target.isnan()).float()
        if self.spec.targets[self.targets[0]] == "node":
            graph = batch.node_graph.long()
            known = (
                known / known.new_zeros(batch.graphs).index_add(0, graph, known).clamp(min=1)[graph]
            )
        total = functional.binary_cross_entropy_with_logits(
            2 * scores, (1 + target.nan_to_num()) / 2, known, reduction="sum"
        )
        return self.weight * total / targets.graphs


class ChoiceLoss(_HeadLoss):
    """Teaches a head's softmax over the legal moves a target such as `reply`."""

    def __call__(
        self, outputs: Mapping[str, Tensor], batch: GraphBatch, targets: Targets
    ) -> Tensor:
        logits, target = self._pair(outputs, targets)
        log_p = log_policy(logits, targets.legal, batch)
        return -self.weight * (target.nan_to_num() * log_p).sum() / targets.graphs
