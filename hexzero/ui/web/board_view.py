"""A position as the page draws it."""

from collections.abc import Callable, Iterable
from typing import Any

from hexzero.drawing import scene_of
from hexzero.games import Move, traits
from hexzero.records.controller import GameController
from hexzero.ui.web.requests import MAX_REACH

MAX_STONES_IN_FULL = 400  # beyond this, an unbounded board shows only the cells near stones
FITTED_REACH = 4

Spell = Callable[[Move], str]


def _rounded(point: tuple[float, float]) -> list[float]:
    return [round(point[0], 3), round(point[1], 3)]


def _recent(game: GameController) -> list[Move]:
    """The stones of the last whole turn, and of any that has begun since."""
    record, state, turn = game.record, game.state, traits(game.state).stones_a_turn
    movers = record.movers()
    begun = turn - state.stones_left if not state.is_terminal else 0
    if state.is_terminal:  # a winning turn may stop short
        turn = movers[-turn:].count(movers[-1]) if movers else 0
    before = record.position(max(0, len(movers) - begun - turn)).stones()
    return [cell for cell, side in state.stones().items() if before.get(cell) != side]


def board_view(game: GameController, spell: Spell) -> dict[str, Any]:
    state = game.state
    stones, board = state.stones(), traits(state).board
    full = len(stones) <= MAX_STONES_IN_FULL
    scene = scene_of(state, reach=MAX_REACH if full else 1)

    def spelled(cells: Iterable[Move]) -> list[str]:
        return [spell(cell) for cell in cells]

    goals = []
    if board and board.regions:  # the first goal is the whole board
        for owner, region in zip(state.goal_owners(), [(), *board.regions], strict=True):
            goals.append({"owner": owner, "cells": spelled(c for c in scene.cells if c in region)})
    return {
        "cells": {spell(cell): _rounded(at) for cell, at in scene.cells.items()},
        "borders": [[*_rounded(a), *_rounded(b), side] for a, b, side in scene.borders],
        "labels": [[*_rounded(at), text] for at, text in scene.labels],
        "bounds": scene_of(state, reach=FITTED_REACH if full else 1).bounds(),
        "stones": {spell(cell): side for cell, side in stones.items()},
        "winning": spelled(state.winning_stones()),
        "recent": spelled(_recent(game)),
        "unbounded": board is None,
        "can_swap": bool(traits(state).swap) and state.is_legal("swap"),
        "needed": [state.stones_needed(s) for s in (0, 1)] if board and board.edges else None,
        "goals": goals,
        "points_to_win": board and board.points_to_win,
    }
