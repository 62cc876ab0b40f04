"""Gradient steps on positions from the replay window."""

import copy
import logging

import torch

from hexzero._core import Replay
from hexzero.base.errors import RunError
from hexzero.base.seeds import derive_seed
from hexzero.base.storage import Arrays
from hexzero.config.learner import LearnerConfig
from hexzero.devices.device import precision, reduced_precision
from hexzero.learning.loss_scale import LossScale, Metrics, all_finite
from hexzero.learning.losses import calibration_error, losses
from hexzero.learning.objective import Objective
from hexzero.learning.optimizer import Optimizer
from hexzero.learning.samples import Sampler, Samples
from hexzero.learning.schedule import LearningRate
from hexzero.nn.checkpoint import load_weights, weights_of
from hexzero.nn.network import Network

BATCH_SIZE = {"cpu": 64, "cuda": 1024, "mps": 256}
ASSESSED_POSITIONS = 256
SMALL_WEIGHT = 0.1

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
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.batch_size = config.batch_size or BATCH_SIZE[device.type]
        self._config, self._device, self._seed = config, device, seed
        self._optimizer = Optimizer(self.network, config)
        self._parameters: list[torch.Tensor] = list(self.network.parameters())
        self._rate = LearningRate(config)
        self._scale = LossScale()
        self._objective = Objective(self.network, config)
        wanted = self._objective.targets
        # While the device reads one's memory, the other is filled.
        self._samplers = [Sampler(network.spec, wanted, device.type == "cuda") for _ in range(2)]
        self.draws_ahead = device.type != "cpu"
        self._ahead: tuple[int, Samples] | None = None  # with the seed that it was drawn by
        self.pads = device.type != "cpu"
        self._most_nodes = 0

    @property
    def least_norm(self) -> float:
        """A user's network may start at 0, and from there its weights grow by any factor."""
        count = sum(parameter.numel() for parameter in self._parameters)
        return 0.0 if self.network.body is None else SMALL_WEIGHT * count**0.5

    def train(self, replay: Replay, step: int, spent: float = 0) -> dict[str, float]:
        """One update, whose randomness depends only on the seed and the step.

        `spent` is the share of the run's budget that is gone.
        """
        for attempt in range(self.MAX_BAD_BATCHES):
            metrics = self._gradients(replay, step, attempt)
            if all_finite(metrics):
                break
            log.warning("step %d: the loss or its gradient is not finite; skipping a batch", step)
        else:
            raise RunError(
                f"the loss is not finite at step {step}; try a lower learner.learning_rate"
            )
        metrics["learner/learning_rate"] = rate = self._rate(step, spent)
        self._optimizer.step(rate)
        self.network.centre()
        self._update_average(step)
        return metrics

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        # Early weights are soon outdated, so the average looks back a tenth of the run at most.
        share = 1 / min(self._config.average_steps, 1 + step / 10)
        torch._foreach_lerp_(list(self.average.parameters()), self._parameters, share)
        # A BatchNorm's statistics must be of the same steps as the weights that they go with.
        for kept, live in zip(self.average.buffers(), self.network.buffers(), strict=True):
            if live.is_floating_point():  # `where` spares a mask's infinities
                live = kept.lerp(live, share).where(kept != live, live)
            kept.copy_(live)

    def _padded(self) -> bool:
        """Metal compiles and keeps a program for each shape, and CUDA's allocator a block."""
        return self.pads and self._objective.ignores_padding()

    def _make_room(self, nodes: int) -> None:
        """CUDA's allocator never joins the blocks of smaller batches, so they would pile up."""
        if nodes > self._most_nodes:
            self._most_nodes = nodes
            torch.cuda.empty_cache()  # which does nothing in a process that has not started CUDA

    def _draw(self, replay: Replay, seed: int) -> Samples:
        ahead, self._ahead = self._ahead, None
        if ahead and ahead[0] == seed:
            return ahead[1]
        if self.draws_ahead:
            self._samplers.reverse()
        return self._samplers[0].draw(replay, self.batch_size, seed, self._padded())

    def _gradients(self, replay: Replay, step: int, attempt: int) -> Metrics:
        seed = derive_seed(self._seed, "batch", step, attempt)
        samples = self._draw(replay, seed).to(self._device)
        self._make_room(len(samples.batch.x))

        def backward(scale: float) -> Metrics:
            if not self.network.built_in:
                torch.manual_seed(seed)  # a user's layers may use dropout
            buffers = [buffer.clone() for buffer in self.network.buffers()]
            values = self._backward(samples, scale)
            numbers = torch.stack([value.detach() for value in values.values()])
            if self.draws_ahead:
                following = derive_seed(self._seed, "batch", step + 1, 0)
                self._ahead = following, self._draw(replay, following)
            # The step's one wait for the device, which frees this batch's pinned memory.
            metrics = dict(zip(values, numbers.tolist(), strict=True))
            if not all_finite(metrics):  # a batch that is dropped must leave no NaN in statistics
                for buffer, before in zip(self.network.buffers(), buffers, strict=True):
                    buffer.copy_(before)
            return metrics

        in_fp16 = precision(self._device) == torch.float16
        return self._scale.fit(backward) if in_fp16 else backward(1)

    def _backward(self, samples: Samples, scale: float) -> dict[str, torch.Tensor]:
        values = self._objective(samples)
        for parameter in self._parameters:
            parameter.grad = None
        if scale == 1:
            values["loss/total"].backward()
        else:
            (scale * values["loss/total"]).backward()
            torch._foreach_div_([p.grad for p in self._parameters if p.grad is not None], scale)
        foreach = self._device.type in ("cpu", "cuda")
        values["learner/gradient_norm"] = torch.nn.utils.clip_grad_norm_(
            self._parameters, self._config.clip_norm, foreach=foreach
        )
        values["learner/weight_norm"] = torch.nn.utils.get_total_norm(
            self._parameters, foreach=foreach
        )
        return values

    @torch.no_grad()
    def assess(self, games: Arrays) -> dict[str, float]:
        """Curves of the trained weights on a sample of games that they have not been trained on."""
        spec = self.network.spec
        replay = Replay(spec.game.start(), spec.encoder)
        replay.add(games)
        if not replay.positions:
            return {}
        padded = self._padded()
        count = ASSESSED_POSITIONS if padded else min(replay.positions, ASSESSED_POSITIONS)
        samples = Sampler(spec, ["outcome"]).draw(replay, count, self._seed, padded)
        samples = samples.to(self._device)
        with reduced_precision(self._device):
            logits, scores = self.network.eval()(samples.batch)
        self.network.train()
        values = losses(logits, scores, samples.batch, samples.targets)
        outcomes = samples.targets.auxiliary["outcome"]
        error = calibration_error(scores[:count].tanh(), outcomes[:count])
        return {
            "fresh/policy_loss": values["loss/policy"].item(),
            "fresh/value_loss": values["loss/value"].item(),
            "fresh/calibration_error": error.item(),
        }

    def arrays(self) -> Arrays:
        return (
            prefixed("network", weights_of(self.network))
            | prefixed("average", weights_of(self.average))
            | prefixed("optimizer", self._optimizer.arrays())
        )

    def restore(self, arrays: Arrays, version: int = 2) -> None:
        """`version` is that of the state file which held the arrays."""
        load_weights(self.network, under("network", arrays))
        load_weights(self.average, under("average", arrays))
        self._optimizer.restore(under("optimizer", arrays), version)
