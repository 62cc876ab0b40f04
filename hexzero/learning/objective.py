"""All that the learner minimises: the policy's and the value's losses, and further terms."""

import torch
from torch import Tensor

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part
from hexzero.config.learner import LearnerConfig
from hexzero.devices.device import reduced_precision
from hexzero.kernels.cpu_ops import fixed_point
from hexzero.learning.losses import ChoiceLoss, Loss, SignLoss, losses
from hexzero.learning.samples import Samples
from hexzero.nn.network import Network


def _mean_square(nodes: Tensor, samples: Samples) -> Tensor:
    batch, squares = samples.batch, nodes.float().square()
    if samples.targets.graphs == batch.graphs:
        return squares.mean()
    real = batch.node_graph < samples.targets.graphs
    return (squares.mean(1) * real).sum() / real.sum()


class Objective:
    def __init__(self, network: Network, config: LearnerConfig) -> None:
        self._network, self._config = network, config
        self._terms: dict[str, Loss] = {}
        spec = network.spec.batch
        for name, part in config.losses.items():
            if name in ("policy", "value", "activations", "total"):
                raise InputError(
                    f"learner.losses.{name}: the built-in loss has a curve of that name"
                )
            self._terms[name] = term = build_part(part, Loss, f"learner.losses.{name}", spec)
            if missing := set(term.targets) - set(spec.targets):
                raise InputError(
                    f"learner.losses.{name} needs the target {min(missing)!r}, "
                    f"but the {spec.encoder} encoder has {', '.join(spec.targets)}"
                )
        self.targets = {name for term in self._terms.values() for name in term.targets}

    def ignores_padding(self) -> bool:
        """A user's loss might not."""
        ready_made = all(type(term) in (SignLoss, ChoiceLoss) for term in self._terms.values())
        return ready_made and self._network.learns_padded

    def __call__(self, samples: Samples) -> dict[str, Tensor]:
        """Keyed by the name of the curve. `loss/total` is the sum to minimise."""
        batch, config = samples.batch, self._config
        with reduced_precision(batch.x.device), fixed_point():
            outputs = self._network.outputs(batch)
        values = losses(outputs["policy"], outputs["value"], batch, samples.targets)
        total = values["loss/policy"] + config.value_weight * values["loss/value"]
        if config.activation_weight and self._network.spec.model.unnormalised:
            size = _mean_square(outputs["nodes"], samples)
            values["loss/activations"] = config.activation_weight * size
            total = total + values["loss/activations"]
        for name, term in self._terms.items():
            values[f"loss/{name}"] = own = term(outputs, batch, samples.targets)
            if not isinstance(own, torch.Tensor) or own.ndim:
                raise InputError(f"learner.losses.{name} must return a tensor of one number")
            total = total + own
        return values | {"loss/total": total}
