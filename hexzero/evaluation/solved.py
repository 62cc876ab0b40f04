"""Hex positions whose winning moves are known. data/README.md says where they come from."""

import json
from functools import cache
from importlib.resources import files

from hexzero._core import State
from hexzero.games import new_game
from hexzero.players.base import BuiltInPlayer

SOLVED_SIZES = (7, 9)


@cache
def solved_positions(size: int) -> list[tuple[State, frozenset[str]]]:
    """Positions that the mover wins, each with every winning move."""
    text = files(__package__).joinpath("data", f"hex_solved_{size}.jsonl").read_text()
    positions = []
    for case in map(json.loads, text.splitlines()):
        state = new_game("hex", size=size)
        for move in case["moves"]:
            state.play(move)
        positions.append((state, frozenset(case["winning_moves"])))
    return positions


def solved_share(player: BuiltInPlayer, size: int) -> float:
    """The share of the positions in which the player picks a winning move."""
    positions = solved_positions(size)
    moves = player.choose_many([state.copy() for state, _ in positions])
    return sum(move in wins for move, (_, wins) in zip(moves, positions, strict=True)) / len(moves)
