"""Finished games as the flat arrays that the core reads and writes. docs/formats.md lists them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexzero.base.storage import Arrays

# Self-play gives this array too, which is not stored. For a game that was played out, it has the
# side that would have won by resignation, and otherwise -1.
VERDICTS = "verdicts"


def game_count(games: Arrays) -> int:
    return len(games["lengths"])


def position_count(games: Arrays) -> int:
    """The positions that have training targets."""
    return int(np.count_nonzero(games["policy_sizes"]))


def select_games(games: Arrays, keep: NDArray[np.bool_]) -> Arrays:
    """`keep` has an entry for each game."""
    by_move = np.repeat(keep, games["lengths"])
    by_entry = np.repeat(by_move, games["policy_sizes"])

    def kept(name: str, array: NDArray[Any]) -> NDArray[Any]:
        if name in ("moves", "values", "policy_sizes"):
            return array[by_move]
        if name.startswith("policy_"):
            return array[by_entry]
        return array[np.repeat(keep, len(array) // max(1, len(keep)))]

    return {name: kept(name, array) for name, array in games.items()}


def join_games(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
