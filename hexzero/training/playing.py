"""What self-play is playing, in words and as curves."""

from typing import Any

import numpy as np

from hexzero.base.storage import Arrays
from hexzero.config import GameConfig
from hexzero.games import describe, traits
from hexzero.selfplay.games import game_count


def describe_starts(game: GameConfig, starts: list[dict[str, Any]]) -> str:
    """As in `7x7, 11x11 swap=false,true`."""
    states = [game.start(**changes) for changes in starts]
    if all(state.options == game.start().options for state in states):
        return describe(states[0])
    sizes = sorted({board.size for state in states if (board := traits(state).board)})
    words = [", ".join(f"{size}x{size}" for size in sizes)]
    for key in sorted({key for changes in starts for key in changes} - {"size"}):
        values = sorted({state.options[key] for state in states})
        words.append(f"{key}={','.join(map(str, values)).lower()}")
    return " ".join(words).strip()


def rule_curves(game: GameConfig, games: Arrays) -> dict[str, float]:
    """The mean of each option over the games, and the share that are of the run's own game."""
    own = game.start().options
    rules = games["rules"].reshape(game_count(games), -1)[:, : len(own)]
    means = {f"playing/{key}": float(mean) for key, mean in zip(own, rules.mean(0), strict=True)}
    return means | {"playing/own_game": float(np.all(rules == [*own.values()], axis=1).mean())}
