"""What the page is told about a game. It holds no rules, so everything it draws is here."""

from typing import Any

from hexzero._core import State
from hexzero.drawing import scene_of
from hexzero.evaluation.analysis import candidates
from hexzero.games import GAMES, coordinates, describe, move_text
from hexzero.mcts import SearchResult
from hexzero.records.controller import position_status
from hexzero.ui.web.tables import Table

MAX_STONES_IN_FULL = 400  # beyond this, HeXO shows only the cells near stones


def _rounded(point: tuple[float, float]) -> list[float]:
    return [round(point[0], 3), round(point[1], 3)]


def _board(state: State) -> dict[str, Any]:
    stones = state.stones()
    scene = scene_of(state, reach=8 if len(stones) <= MAX_STONES_IN_FULL else 1)
    board = {
        "cells": {move_text(cell): _rounded(at) for cell, at in scene.cells.items()},
        "borders": [[*_rounded(a), *_rounded(b), side] for a, b, side in scene.borders],
        "labels": [[*_rounded(at), text] for at, text in scene.labels],
        "bounds": scene_of(state, reach=4 if len(stones) <= MAX_STONES_IN_FULL else 1).bounds(),
        "stones": {move_text(cell): side for cell, side in stones.items()},
        "winning": [move_text(cell) for cell in state.winning_stones()],
        "unbounded": "size" not in state.options,
        "can_swap": False,
        "needed": None,
        "goals": [],
    }
    if size := state.options.get("size"):
        board["can_swap"] = state.is_legal("swap")
        board["needed"] = [state.stones_needed(side) for side in (0, 1)]
        if len(owners := state.goal_owners()) > 1:
            quadrants: list[list[str]] = [[] for _ in owners]  # the first goal is the whole board
            for cell in scene.cells:
                x, y = (2 * along // size for along in coordinates(cell))
                quadrants[1 + x + 2 * y].append(move_text(cell))
            board["goals"] = [
                {"owner": o, "cells": c} for o, c in zip(owners, quadrants, strict=True)
            ]
    return board


def position_at(table: Table, ply: int | None) -> tuple[int, State]:
    count = len(table.game.record.moves)
    if ply is None or ply >= count:
        return count, table.game.state.copy()
    return ply, table.game.record.position(ply)


def may_analyze(table: Table) -> bool:
    return table.opponent != "link" or table.game.to_move is None


def table_view(table: Table, token: str, ply: int | None = None) -> dict[str, Any]:
    with table.lock:
        game, (ply, state) = table.game, position_at(table, ply)
        moves, seats = game.record.moves, table.seats(token)
        live = ply == len(moves)
        view = {
            "id": table.id,
            "version": table.version,
            "title": describe(state),
            "sides": GAMES[state.game].sides,
            "names": game.record.names,
            "seats": seats,
            "invitation": table.invitation if seats else None,
            "moves": [move_text(move) for move in moves],
            "ply": ply,
            "key": str(state.key),
            "to_move": game.to_move if live else state.to_move,
            "over": game.to_move is None,
            "your_turn": live and game.to_move in seats,
            "thinking": table.thinking,
            "status": game.status() if live else position_status(state),
            "analysis": may_analyze(table) and not state.is_terminal,
        }
    return view | {"board": _board(state)}


def analysis_view(state: State, result: SearchResult) -> dict[str, Any]:
    return {
        "key": str(state.key),
        "to_move": state.to_move,
        "value": result.value,
        "proven": result.proven,
        "policy": {
            move_text(m): round(p, 5) for m, p in zip(result.moves, result.prior, strict=True)
        },
        "candidates": [row | {"move": move_text(row["move"])} for row in candidates(result, 6)],
    }
