"""Losses and diagnostics. Each is a mean over graphs, so a large graph counts no more."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from hexzero.nn.batch import GraphBatch


@dataclass(frozen=True)
class Targets:
    legal: Tensor  # [nodes] bool
    policy: Tensor  # [nodes], summing to 1 within a graph
    value: Tensor  # [graphs], -1 to 1 for the mover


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
    policy = -(targets.policy * log_p).sum() / batch.graphs
    # tanh(s) = 2 * sigmoid(2 * s) - 1
    value = functional.binary_cross_entropy_with_logits(2 * scores, (1 + targets.value) / 2)
    with torch.no_grad():
        diagnostics = {
            "policy/entropy": -(log_p.exp() * log_p).sum() / batch.graphs,
            "policy/target_entropy": torch.special.entr(targets.policy).sum() / batch.graphs,
            "value/accuracy": ((scores > 0) == (targets.value > 0)).float().mean(),
        }
    return {"loss/policy": policy, "loss/value": value, **diagnostics}
