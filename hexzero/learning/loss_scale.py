"""Gradients in float16, whose range is too narrow for them as they are."""

import math
from collections.abc import Callable

from hexzero.devices import fast_paths

Metrics = dict[str, float]


def all_finite(metrics: Metrics) -> bool:
    return all(map(math.isfinite, metrics.values()))


class LossScale:
    """A power of two that lifts small gradients into float16's range.

    A batch that overflows is taken again, so no step is lost and a resumed run needs no old scale.
    """

    MOST, STEPS_TO_DOUBLE = 2.0**16, 500

    def __init__(self) -> None:
        self.value, self._steps = self.MOST, 0

    def fit(self, backward: Callable[[float], Metrics]) -> Metrics:
        """Calls `backward` with ever lower scales until its gradients fit, at last in float32."""
        scale = self.value
        while scale >= 1:
            metrics = backward(scale)
            if all_finite(metrics):
                self._settle_on(scale)
                return metrics
            if not math.isfinite(metrics["loss/total"]):  # the forward pass has no scale
                break
            scale /= 2
        with fast_paths.without(["fp16"]):
            metrics = backward(1)
        if all_finite(metrics):  # or else the batch is at fault
            fast_paths.give_up("fp16", "this network overflows it")
        return metrics

    def _settle_on(self, scale: float) -> None:
        self._steps = self._steps + 1 if scale == self.value else 1
        doubles = self._steps % self.STEPS_TO_DOUBLE == 0
        self.value = min(self.MOST, 2 * scale) if doubles else scale
