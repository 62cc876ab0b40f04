"""One network's results on real positions, and how far they are from plain torch's on the CPU."""

import copy
from dataclasses import astuple, dataclass
from typing import Self, get_args

import torch
from torch import Tensor

from hexzero.config.device import FastPath
from hexzero.config.network import GameConfig
from hexzero.devices import fast_paths
from hexzero.devices.device import CPU, reduced_precision
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.driving import evaluate_in
from hexzero.inference.export import Export
from hexzero.inference.lanes import make_lane
from hexzero.kernels import cpu_ops
from hexzero.nn.checkpoint import weights_of
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec

LEAST_OUTPUT = 0.3  # logits and values matter on a scale of 1, however small they happen to be


@dataclass(frozen=True)
class Errors:
    """Each is the norm of a difference over that of the reference."""

    search: float  # of the logits or the values that a search gets, whichever is worse
    learner: float  # the same in the learner's forward pass
    gradient: float  # of the parameter whose gradient is worst

    def within(self, limits: Self) -> bool:
        return all(a <= b for a, b in zip(astuple(self), astuple(limits), strict=True))

    def __str__(self) -> str:
        parts = zip(astuple(self), ("search", "learning", "gradients"), strict=True)
        return ", ".join(f"{error:.0e} in {part}" for error, part in parts)


def stand_in_for(spec: NetworkSpec) -> NetworkSpec:
    """All that decides which code a search runs, with any classes of the user's.

    A stack of blocks is cut to two, since rounding errors grow with its depth.
    """
    shallow = {} if spec.model.network else {"blocks": 2, "pool_every": 1}
    model = spec.model.model_copy(update={**shallow, "heads": {}})
    # The built-in network takes any board, so one verdict serves for all.
    game = spec.game if model.user_modules() else GameConfig(name=spec.game.name)
    return spec.model_copy(update={"game": game, "model": model})


def _busy_network(spec: NetworkSpec) -> Network:
    """One in which every weight matters. A new network's blocks do next to nothing."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        network = Network(spec)
        for weight in network.parameters():
            if weight.ndim > 1:
                inputs = weight.shape[1] * (7 if weight.ndim == 3 else 1)
                weight.normal_(0, inputs**-0.5)
                # A sum of both signs can come out near zero, where no error is relatively small.
                if len(weight) == 1:
                    weight.abs_().div_(weight.sum())
            elif weight.ndim:  # a bias, or a normalisation's gain
                weight.add_(torch.randn_like(weight) / 10 + 0.05)
    return network


def _worst(actual: list[Tensor], expected: list[Tensor], least: float) -> float:
    """NaN if any is. A reference counts as having a norm of `least` or more."""
    pairs = zip(actual, expected, strict=True)
    errors = [(a.cpu() - e).norm() / e.norm().clamp(min=least) for a, e in pairs]
    return torch.stack(errors).max().item()


class Comparison:
    def __init__(self, spec: NetworkSpec) -> None:
        self.network = _busy_network(spec)
        count = max(3, min(12, 200_000 // spec.model.channels**2))
        self._states = random_positions(spec, 36)[:: -36 // count]
        with fast_paths.without(get_args(FastPath)):
            self._batch = self._encode()
            self._outputs, self._gradients = self._learn(CPU)
            self._searched = self._search(CPU)

    def _encode(self, which: slice = slice(None)) -> GraphBatch:
        return GraphBatch.from_states(self._states[which], self.network.spec.encoder)

    def _learn(self, device: torch.device) -> tuple[list[Tensor], list[Tensor]]:
        network = copy.deepcopy(self.network).to(device).eval()
        with reduced_precision(device), cpu_ops.fixed_point():
            logits, scores = network(self._batch.to(device))
        # Few nodes count, or a gradient sent to the wrong neighbour would look much the same.
        (logits[::5].square().mean() + scores.square().mean()).backward()
        gradients = [p.grad for p in network.parameters() if p.grad is not None]
        return [logits.detach(), scores.detach()], gradients

    def _search(self, device: torch.device) -> list[Tensor]:
        """As in self-play, a batch's shape comes back after another, with new data and weights."""
        export, outputs = Export(self.network, device), list[Tensor]()
        lane, weights = make_lane(export), weights_of(self.network)
        first, _ = next(self.network.named_parameters())
        for which in (slice(None), slice(1), slice(None, None, -1)):
            outputs += map(torch.tensor, evaluate_in(lane, self._encode(which)))
            weights[first] *= -1
            export.refresh(weights)
        return outputs

    def errors(self, device: torch.device) -> Errors:
        """With the fast paths that are allowed now."""
        if not all(map(torch.equal, self._encode().tensors(), self._batch.tensors())):
            raise ArithmeticError("the encoder's features differ from the portable code's")
        outputs, gradients = self._learn(device)
        # Some gradients are only rounding, such as that of a bias which a normalisation removes.
        usual = torch.stack([gradient.norm() for gradient in self._gradients]).median().item()
        return Errors(
            _worst(self._search(device), self._searched, LEAST_OUTPUT),
            _worst(outputs, self._outputs, LEAST_OUTPUT),
            _worst(gradients, self._gradients, max(usual / 10, 1e-20)),
        )
