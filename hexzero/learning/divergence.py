"""Notices when learning has blown up or died, before such weights are saved."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import lru_cache

from hexzero.base.errors import RunError

# Both are cross-entropies, and guessing scores log(moves) and log(2), so a network that is ten
# times worse than at its start is confidently wrong.
WATCHED = ("loss/policy", "loss/value")
FACTOR = 10
WILD_STEPS, MEMORY = 3, 100  # so many wild steps, within so many, are divergence
CALM_STEPS = 10  # after a wild one, before the weights are trusted again
EARLY_STEPS = 50  # a network may start out constant
PULSE_STEPS = 50
DEAD_PULSES, PULSES = 3, 6  # so many within so many are death; after fewer, units may come back


class DivergenceGuard:
    """`pulse` is given the step, and says which of the network's outputs is dead, if any.

    The weights' growth is counted from a norm of at least `least_norm`.
    """

    def __init__(
        self,
        learning_rate: float,
        pulse: Callable[[int], str | None] = lambda _: None,
        least_norm: float = 0,
    ) -> None:
        self._least_norm = least_norm
        self._learning_rate, self._pulse, self._step = learning_rate, lru_cache(1)(pulse), 0
        self._dead: deque[bool] = deque(maxlen=PULSES)
        self._limits: dict[str, float] = {}
        self._wild: deque[bool] = deque(maxlen=MEMORY)
        self._norms: deque[float] = deque(maxlen=MEMORY)
        self._evidence = ""

    def watch(self, step: int, metrics: Mapping[str, float]) -> None:
        losses = {tag: metrics[tag] for tag in WATCHED if tag in metrics}
        self._limits = self._limits or {tag: FACTOR * max(1, x) for tag, x in losses.items()}
        wild = [f"{tag} reached {x:.3g}" for tag, x in losses.items() if x > self._limits[tag]]
        if metrics.get("loss/activations") == 0:  # the other losses then stay at a guess's
            wild.append("every unit of the last block was off")
        if norm := metrics.get("learner/weight_norm"):  # huge weights can settle on guessing too
            self._norms.append(max(norm, self._least_norm))
            if norm > FACTOR * self._norms[0]:
                wild.append(f"the weights had grown {norm / self._norms[0]:.0f} times")
        self._wild.append(bool(wild))
        if wild:
            self._evidence = f"{wild[0]} at step {step}"
            if sum(self._wild) >= WILD_STEPS:
                self.require_calm()
        first, self._step = not self._step, step
        if first or step % PULSE_STEPS == 0:
            self._dead.append(bool(self._pulse(step)) and step >= EARLY_STEPS)
            if sum(self._dead) >= DEAD_PULSES:
                self.require_calm()

    def _death(self) -> str | None:
        return self._pulse(self._step) if self._step >= EARLY_STEPS else None

    def _calm(self) -> bool:
        return not any(list(self._wild)[-CALM_STEPS:])

    def trusted(self) -> bool:
        """A step's loss is from before its update, so the first says nothing about the rate."""
        return len(self._wild) != 1 and self._calm() and not self._death()

    def require_calm(self) -> None:
        if not self._calm():
            raise RunError(
                f"training diverged: {self._evidence}. The last good weights are kept: resume "
                f"with a learner.learning_rate well below {self._learning_rate:g}"
            )
        if death := self._death():
            raise RunError(
                f"{death} at step {self._step}. The last save is kept: resume from it, or start "
                f"again, with a learner.learning_rate well below {self._learning_rate:g} or a "
                "larger learner.batch_size"
            )
