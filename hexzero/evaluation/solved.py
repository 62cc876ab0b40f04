"""Hex positions whose results are known. data/README.md says where they come from."""

import json
from functools import cache
from pathlib import Path

from hexzero._core import State
from hexzero.evaluation.positions import Labelled, read_positions, score_positions
from hexzero.games import Move, new_game
from hexzero.players.base import BuiltInPlayer

SOLVED_SIZES = (7, 9)  # with positions from the middle of games
VALUED_SIZES = range(3, 10)  # the others have only their openings solved

_DATA = Path(__file__).parent / "data"


@cache
def solved_positions(size: int) -> list[Labelled]:
    """Positions that the mover wins, each with every winning move."""
    return read_positions(_DATA / f"hex_solved_{size}.jsonl", new_game("hex"))


def _after(state: State, move: Move) -> State:
    state = state.copy()
    state.play(move)
    return state


@cache
def solved_values(size: int) -> list[Labelled]:
    """Positions that the mover wins and ones that it loses, so that no constant value does well."""
    if size not in SOLVED_SIZES:
        wins = json.loads((_DATA / "hex_openings.json").read_text())[str(size)].split()
        start = new_game("hex", size=size)
        return [Labelled(_after(start, m), value=1 - 2 * (m in wins)) for m in start.legal_moves()]
    cases = []
    for won in solved_positions(size):
        if not (lost := _after(won.state, min(won.best_moves))).is_terminal:
            cases += [Labelled(won.state, value=1), Labelled(lost, value=-1)]
    return cases


def solved_share(player: BuiltInPlayer, size: int) -> float:
    """The share of the positions in which the player picks a winning move."""
    return score_positions(player, solved_positions(size)).best_move_share or 0.0


def solved_value_error(network: BuiltInPlayer, size: int) -> float:
    """The mean distance of its values from the true -1 or 1. One that always says 0 has 1."""
    return score_positions(network, solved_values(size)).value_error or 0.0
