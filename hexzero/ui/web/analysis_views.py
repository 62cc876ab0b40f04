"""What the page is told of a search, and of a line's review."""

from typing import Any

from hexzero._core import State
from hexzero.evaluation.analysis import candidates
from hexzero.games import Move
from hexzero.games.mcts import SearchResult
from hexzero.records.controller import GameController
from hexzero.records.record import Record
from hexzero.ui.web.board_view import Spell
from hexzero.ui.web.review import Review
from hexzero.ui.web.tables import Table

CANDIDATES, PV_MOVES = 6, 10


def review_view(table: Table, path: list[int], record: Record, review: Review) -> dict[str, Any]:
    """`record` is the line of the nodes in `path`."""
    points: list[dict[str, Any]] = []
    arrivals: list[int] = []  # the index in `points` of each of the record's moves
    game = GameController(record.start)
    for index in path:
        game.take(table.tree.nodes[index])
        arrivals += [len(points)] * (len(game.record.moves) - len(arrivals))
        points.append({"id": table.id_of(index), "value": review.values[len(arrivals)]})
    mistakes = [
        {
            "id": points[arrivals[each.ply]]["id"],
            "before": points[max(0, arrivals[each.ply] - 1)]["id"],
            "number": record.number(each.ply),
            "move": record.spell(record.moves[each.ply]),
            "side": each.side,
            "from": each.before,
            "to": each.after,
            "better": record.spell(each.better),
        }
        for each in review.mistakes
    ]
    return {"points": points, "mistakes": mistakes, "settled": review.settled}


def _variation(state: State, moves: list[Move], spell: Spell) -> list[dict[str, Any]]:
    """Each move with the cell that its stone ends on: a swap moves the stone before it."""
    state, steps = state.copy(), []
    for move in moves:
        before, side = state.stones(), state.to_move
        state.play(move)
        cell = next(cell for cell, owner in state.stones().items() if before.get(cell) != owner)
        steps.append({"move": spell(move), "side": side, "cell": spell(cell)})
    return steps


def analysis_view(state: State, result: SearchResult, spell: Spell) -> dict[str, Any]:
    return {
        "key": str(state.key),
        "to_move": state.to_move,
        "value": result.value,
        "proven": result.proven,
        "policy": {spell(m): round(p, 5) for m, p in zip(result.moves, result.prior, strict=True)},
        "candidates": [
            row | {"move": spell(row["move"])} for row in candidates(result, CANDIDATES)
        ],
        "pv": _variation(state, result.pv[:PV_MOVES], spell),
    }
