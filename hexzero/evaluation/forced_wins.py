"""The forced wins that the solver finds in a game."""

import itertools
from typing import Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import describe, traits
from hexzero.games.mcts import solve
from hexzero.records.record import Record


def require_solver(state: State) -> None:
    if not traits(state).solver:
        raise InputError(f"there is no solver for {describe(state)}: use `hexzero analyze`")


def forced_win(record: Record, ply: int, state: State, nodes: int) -> dict[str, Any]:
    """For `state`, the position after `ply` moves. `written` speaks as the record's file does."""
    found, after = solve(state, nodes), state.copy()
    stones = []
    for index, move in enumerate(found.line, ply):
        stones.append(((record.number(index), after.to_move), record.spell(move)))
        after.play(move)
    turns = [
        {"number": number, "player": side, "moves": [text for _, text in placed]}
        for (number, side), placed in itertools.groupby(stones, key=lambda stone: stone[0])
    ]
    return {
        "to_move": state.to_move,
        "outcome": found.outcome,
        "line": found.line,
        "turns": sum(turn["player"] == state.to_move for turn in turns),
        "nodes": found.nodes,
        "written": {"number": record.number(ply), "line": turns},
    }


def turn_starts(record: Record) -> list[tuple[int, State]]:
    """Each unfinished position in which a side begins its turn, with the moves before it."""
    return [
        (ply, state)
        for ply, state in enumerate(record.positions())
        if not state.is_terminal and (ply == 0 or record.number(ply) != record.number(ply - 1))
    ]
