"""Whether a network's value and policy still depend on the position. It reads only outputs."""

from collections import defaultdict
from collections.abc import Iterator

import torch
from torch import Tensor

from hexzero._core import Replay
from hexzero.learning.learner import Learner
from hexzero.learning.samples import Sampler, Samples
from hexzero.nn.network import Network

POSITIONS = 48
MOST = 0.9  # of them
DISTINCT = 8  # with fewer positions than this, a constant may be right
LESSON = 0.1  # targets that vary less, as in drawn games, ask for a constant


def _ranges(numbers: Tensor, samples: Samples) -> Tensor:
    """From lowest to highest among the moves, for each graph that has a choice."""
    legal = samples.targets.legal
    graph, zeros = samples.batch.node_graph.long()[legal], torch.zeros(samples.batch.graphs)
    high, low = (
        zeros.scatter_reduce(0, graph, numbers[legal], end, include_self=False)
        for end in ("amax", "amin")
    )
    return (high - low)[graph.bincount(minlength=len(zeros)) > 1]


def _distinct(samples: Samples) -> int:
    """By the sum of their features, so that most symmetries count for nothing."""
    batch = samples.batch
    sums = torch.zeros(batch.graphs).index_add(0, batch.node_graph.long(), batch.features().sum(1))
    return len(sums.unique())


class Pulse:
    def __init__(self, learner: Learner, replay: Replay, has_value: bool) -> None:
        self._learner, self._replay, self._has_value = learner, replay, has_value
        self._sampler = Sampler(learner.network.spec)
        self._widest: dict[str, float] = defaultdict(float)

    def _is_flat(self, name: str, outputs: Tensor, gaps: Tensor) -> bool:
        """To within rounding; or nearly, after it has varied far more. A new network may be."""
        spread = gaps.quantile(MOST).item()
        self._widest[name] = max(self._widest[name], spread)
        rounding = 1e-5 * outputs.abs().median().item()
        return spread <= max(rounding, min(1e-3, self._widest[name] / 100))

    def _faults(self, network: Network, samples: Samples) -> Iterator[str]:
        training, device = network.training, next(network.parameters()).device
        logits, scores = (out.cpu() for out in network.eval()(samples.to(device).batch))
        network.train(training)
        flat = self._is_flat("value", scores, (scores - scores.median()).abs())
        if flat and self._has_value and samples.targets.value.std() > LESSON:
            yield "the value is dead: it was the same for nearly every position"
        wanted = _ranges(samples.targets.policy, samples)
        if len(wanted) >= DISTINCT:
            flat = self._is_flat("policy", logits, _ranges(logits, samples))
            if flat and wanted.quantile(MOST) > LESSON:
                yield "the policy is dead: it was the same for every move of nearly every position"

    @torch.no_grad()
    def fault(self, step: int) -> str | None:
        """What is dead, in the trained weights or in their average."""
        samples = self._sampler.draw(self._replay, POSITIONS, step)
        if _distinct(samples) < DISTINCT:
            return None
        networks = self._learner.network, self._learner.average
        return next((fault for net in networks for fault in self._faults(net, samples)), None)
