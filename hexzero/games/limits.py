"""What ends a search."""

import math
import threading
from dataclasses import dataclass, field

from hexzero.base.errors import InputError

MAX_SIMULATIONS = 2_000_000_000
MAX_SECONDS = 1e6
DEFAULT_MEMORY = 256 << 20
LEAST_MEMORY = 1 << 20


@dataclass(frozen=True)
class Limits:
    """A search ends at the first of these, or once it has proved the result.

    With neither `simulations` nor `seconds` it runs until `stop` is set, which any thread may do.
    """

    simulations: int | None = None
    seconds: float | None = None
    memory: int = DEFAULT_MEMORY  # bytes, for the tree and the cache
    stop: threading.Event = field(default_factory=threading.Event, compare=False)

    def __post_init__(self) -> None:
        if self.simulations is not None:
            _require("simulations", self.simulations, int, 0, MAX_SIMULATIONS)
        if self.seconds is not None:
            _require("seconds", self.seconds, float, math.ulp(0), MAX_SECONDS)
        _require("memory", self.memory, int, LEAST_MEMORY, 1 << 50)


def _require(name: str, value: object, kind: type, low: float, high: float) -> None:
    if not isinstance(value, int | kind) or not low <= value <= high:  # type: ignore[operator]
        span = f"above 0 and at most {high:g}" if kind is float else f"from {low} to {high}"
        raise InputError(f"{name} must be {span}, not {value!r}")
