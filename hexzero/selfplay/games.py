"""Finished games as the flat arrays that the core reads and writes. docs/formats.md lists them."""

from collections.abc import Sequence

import numpy as np

from hexzero.storage import Arrays


def game_count(games: Arrays) -> int:
    return len(games["lengths"])


def position_count(games: Arrays) -> int:
    """The positions that have training targets."""
    return int(np.count_nonzero(games["policy_sizes"]))


def join_games(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
