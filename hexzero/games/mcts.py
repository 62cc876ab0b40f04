"""The native search with an evaluation function of your own, and the HeXO solver."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hexzero._core import SearchOptions, SearchPool, State
from hexzero._core import solve as native_solve
from hexzero.base.errors import InputError
from hexzero.base.seeds import derive_seed
from hexzero.games import Move

EvalFn = Callable[[list[State]], tuple[Any, Any]]


@dataclass(frozen=True)
class SearchResult:
    """Values are for the player to move, from -1 to 1. The lists are aligned with `moves`."""

    move: Move
    moves: list[Move]
    visits: list[int]
    policy: list[float]  # the improved policy, which is the training target
    prior: list[float]
    q: list[float]  # NaN where unvisited
    value: float  # the chosen move's Q
    proven: Literal["win", "loss"] | None
    simulations: int
    pv: list[Move] = field(default_factory=list)  # the expected line, both sides', from `move` on


Report = Callable[[SearchResult], None]


def search_options(**options: Any) -> SearchOptions:
    """Native options, with errors that name the one at fault."""
    for key, value in options.items():
        try:
            SearchOptions(**{key: value})
        except TypeError:
            raise InputError(f"{key}={value!r} is not a valid search option") from None
        except ValueError as error:
            raise InputError(str(error)) from None
    return SearchOptions(**options)


def _numbers(items: Any, count: int, what: str) -> NDArray[np.float32]:
    try:
        array = np.asarray(items.tolist() if hasattr(items, "detach") else items, dtype=np.float32)
    except (TypeError, ValueError):
        raise InputError(f"eval_fn returned {what} that are not numbers") from None
    if array.size != count:
        raise InputError(f"eval_fn returned the wrong length of {what}: {array.size}, not {count}")
    return array.reshape(count)


def _evaluate(eval_fn: EvalFn, states: list[State]) -> tuple[NDArray[np.float32], ...]:
    counts = [state.legal_move_count() for state in states]
    answer = eval_fn(states)
    try:
        logits, values = answer
        rows = list(logits)
    except (TypeError, ValueError):
        raise InputError("eval_fn must return (logits, values), one of each a state") from None
    if len(rows) != len(counts):
        raise InputError(
            f"eval_fn returned the wrong length of logits: {len(rows)} lists "
            f"for {len(counts)} states"
        )
    flat = [_numbers(row, count, "logits") for row, count in zip(rows, counts, strict=True)]
    return np.concatenate(flat), _numbers(values, len(counts), "values")


def search(
    states: Sequence[State],
    eval_fn: EvalFn,
    simulations: int = 32,
    considered: int = 16,
    noise: float = 0.0,
    seed: int = 0,
    **options: Any,
) -> list[SearchResult]:
    """Gumbel search with sequential halving from each state.

    `eval_fn(states)` returns, for each state, one logit per legal move in order, and a value for
    its mover. With no further options this is the plain algorithm; docs/search.md lists the rest.
    """
    native = search_options(simulations=simulations, considered=considered, noise=noise, **options)
    if not isinstance(states, Sequence) or not all(isinstance(state, State) for state in states):
        raise InputError("search takes a list of states")
    if not states:
        return []
    pool = SearchPool(states[0], None, native)
    seeds = [derive_seed(operator.index(seed), i) for i in range(len(states))]
    pool.start(states, seeds, skip_forced=False)
    while pool.collect(2**28)[0]:
        pool.submit(*_evaluate(eval_fn, pool.positions()))
    return [SearchResult(**fields) for fields in pool.results()]


@dataclass(frozen=True)
class Solution:
    # "none": every forcing line fails, though a quieter win may exist. "unknown": out of nodes.
    outcome: Literal["win", "none", "unknown"]
    turn: list[Move]  # for a win, the stones to place now
    turns: int  # for a win, a bound on the mover's turns, the last included
    nodes: int
    # For a win, both sides' stones to the end of the game, against the longest defence.
    line: list[Move] = field(default_factory=list)


def solve(state: State, nodes: int = 100_000) -> Solution:
    """Looks for a HeXO win by turns that each need both of the defender's stones."""
    return Solution(*native_solve(state, nodes))
