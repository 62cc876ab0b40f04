"""Gradient steps on positions from the replay window."""

import copy
import logging
import math

import torch

from hexzero import _core
from hexzero.config import LearnerConfig
from hexzero.errors import RunError
from hexzero.nn.checkpoint import load_weights, weights_of
from hexzero.nn.device import reduced_precision
from hexzero.nn.network import Network
from hexzero.seeds import derive_seed
from hexzero.storage import Arrays
from hexzero.training.losses import Targets, losses
from hexzero.training.optimizer import Optimizer, learning_rate

BATCH_SIZE = {"cpu": 64, "cuda": 1024}

log = logging.getLogger(__name__)


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


class Learner:
    """`average` trails the trained weights. It is the network that plays and is saved."""

    MAX_BAD_BATCHES = 5

    def __init__(
        self, network: Network, config: LearnerConfig, device: torch.device, seed: int
    ) -> None:
        self.network = network.to(device).train()
        self.average = copy.deepcopy(self.network).requires_grad_(False)
        self.batch_size = config.batch_size or BATCH_SIZE[device.type]
        self._config, self._device, self._seed = config, device, seed
        self._optimizer = Optimizer(self.network, config)
        self._parameters: list[torch.Tensor] = list(self.network.parameters())
        self._buffers = network.spec.buffers(pinned=device.type == "cuda")

    def train(self, replay: _core.Replay, step: int) -> dict[str, float]:
        """One update, whose randomness depends only on the seed and the step."""
        for attempt in range(self.MAX_BAD_BATCHES):
            metrics = self._gradients(replay, derive_seed(self._seed, "batch", step, attempt))
            if all(map(math.isfinite, metrics.values())):
                break
            log.warning("step %d: the loss or its gradient is not finite; skipping a batch", step)
        else:
            raise RunError(
                f"the loss is not finite at step {step}; try a lower learner.learning_rate"
            )
        metrics["learner/learning_rate"] = rate = learning_rate(self._config, step)
        self._optimizer.step(rate)
        # Early weights are soon outdated, so the average looks back a tenth of the run at most.
        horizon = min(self._config.average_steps, 1 + step / 10)
        with torch.no_grad():
            torch._foreach_lerp_(list(self.average.parameters()), self._parameters, 1 / horizon)
            for kept, live in zip(self.average.buffers(), self.network.buffers(), strict=True):
                kept.copy_(live)
        return metrics

    def _gradients(self, replay: _core.Replay, seed: int) -> dict[str, float]:
        if self.network.spec.model.conv != "direction":
            torch.manual_seed(seed)  # PyG layers may use dropout
        graphs, buffers = self.batch_size, self._buffers
        nodes = replay.draw(graphs, seed)
        buffers.reserve(graphs, nodes)
        host = buffers.mask[:nodes], buffers.by_node[:nodes], buffers.by_graph[:graphs]
        replay.write(*buffers.arrays, *(tensor.numpy() for tensor in host))
        batch = buffers.batch.head(graphs, nodes).to(self._device)
        targets = Targets(*(tensor.to(self._device, non_blocking=True) for tensor in host))
        with reduced_precision(self._device):
            logits, scores = self.network(batch)
        values = losses(logits, scores, batch, targets)
        total = values["loss/policy"] + self._config.value_weight * values["loss/value"]
        for parameter in self._parameters:
            parameter.grad = None
        total.backward()
        values["loss/total"] = total
        values["learner/gradient_norm"] = torch.nn.utils.clip_grad_norm_(
            self._parameters, self._config.clip_norm, foreach=True
        )
        # The step's one wait for the device, after which the pinned buffers are free again.
        numbers = torch.stack([value.detach() for value in values.values()]).tolist()
        return dict(zip(values, numbers, strict=True))

    def arrays(self) -> Arrays:
        return (
            prefixed("network", weights_of(self.network))
            | prefixed("average", weights_of(self.average))
            | prefixed("optimizer", self._optimizer.arrays())
        )

    def restore(self, arrays: Arrays) -> None:
        load_weights(self.network, under("network", arrays))
        load_weights(self.average, under("average", arrays))
        self._optimizer.restore(under("optimizer", arrays))
