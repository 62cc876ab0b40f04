"""What the page is told about a game. It holds no rules, so everything it draws is here."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from hexzero._core import State
from hexzero.drawing import scene_of
from hexzero.errors import InputError
from hexzero.evaluation.analysis import candidates
from hexzero.games import GAMES, Move, move_text, new_game, traits
from hexzero.mcts import SearchResult
from hexzero.players.bots import SIMPLE_BOTS
from hexzero.records.controller import GameController
from hexzero.records.links import hexworld_link
from hexzero.records.record import Record
from hexzero.ui.web.requests import MAX_REACH
from hexzero.ui.web.roster import LEVELS, MAX_SECONDS, Roster
from hexzero.ui.web.tables import Table

MAX_STONES_IN_FULL = 400  # beyond this, an unbounded board shows only the cells near stones
FITTED_REACH = 4
CANDIDATES, PV_MOVES = 6, 10

Spell = Callable[[Move], str]


def choices_view(roster: Roster) -> dict[str, Any]:
    games = {
        name: {
            "title": game.title,
            "sides": game.sides,
            "aims": traits(new_game(name)).goals,
            **game.defaults,
            "opponents": roster.names(name),
            "searchers": [bot for bot in roster.names(name) if bot not in SIMPLE_BOTS],
        }
        for name, game in GAMES.items()
    }
    return {"games": games, "levels": list(LEVELS)}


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


def _board(game: GameController, spell: Spell) -> dict[str, Any]:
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


def _rules(record: Record) -> dict[str, Any]:
    game = traits(record.start)
    return {
        "game": record.start.game,
        "title": game.description,
        "rules": game.rules,
        "sides": GAMES[record.start.game].sides,
        "aims": game.goals,
        "colours": game.colours,
        "example": game.example_move,
        "numbering": {  # as Record.number(), which the page needs for its side lines too
            "skips": list(record.skips),
            "stones": game.stones_a_turn,
            "placed": game.stones_a_turn - record.start.stones_left,
        },
    }


def _link(record: Record) -> str | None:
    with suppress(InputError):  # not every game has one
        return hexworld_link(record)
    return None


def position_at(table: Table, ply: int | None) -> tuple[int, State]:
    shown = table.shown(ply)
    return len(shown.record.moves), shown.state


def may_analyze(table: Table) -> bool:
    return table.opponent != "link" or table.game.to_move is None


def standing_view(game: GameController) -> dict[str, Any]:
    return {
        "title": traits(game.state).description,
        "names": game.record.names,
        "moves": len(game.record.moves),
        "status": game.status(),
        "over": game.to_move is None,
    }


def table_view(table: Table, token: str, ply: int | None = None, line: str = "") -> dict[str, Any]:
    with table.lock:
        game, shown, seats = table.game, table.shown(ply, line), table.seats(token)
        moves, spell = game.record.moves, table.notation.spell
        branch = len(moves) if ply is None else min(ply, len(moves))
        live = branch == len(shown.record.moves) == len(moves)
        thought = time.monotonic() - table.thinking_since if table.thinking else 0
        view = {
            "id": table.id,
            "version": table.version,
            "names": game.record.names,
            "opponent": table.opponent,
            "loaded": table.loaded,
            "seats": seats,
            "invitation": table.invitation if seats else None,
            "moves": [spell(move) for move in moves],
            "branch": branch,
            "line": [spell(move) for move in shown.record.moves[branch:]],
            "ply": len(shown.record.moves),
            "key": str(shown.state.key),
            "to_move": shown.to_move,
            "next": shown.state.to_move,  # whose stone would follow, after a resignation too
            "over": game.to_move is None,
            "winner": game.record.winner(),
            "your_turn": live and game.to_move in seats,
            "may_undo": table.may_undo(seats, None if live else branch),
            "thinking": table.thinking,
            "clock": {"used": round(thought, 2), "limit": MAX_SECONDS},
            "status": shown.status(),
            "may_analyze": may_analyze(table),
            "analysis": may_analyze(table) and not shown.state.is_terminal,
            **_rules(game.record),
        }
    return view | {"board": _board(shown, spell), "link": _link(shown.record)}


def _variation(state: State, moves: list[Move], spell: Spell) -> list[dict[str, Any]]:
    """Each move with the cell that its stone ends on: a swap moves the stone before it."""
    state, steps = state.copy(), []
    for move in moves:
        before, side = state.stones(), state.to_move
        state.play(move)
        cell = next(cell for cell, owner in state.stones().items() if before.get(cell) != owner)
        steps.append({"move": spell(move), "side": side, "cell": spell(cell)})
    return steps


def analysis_view(state: State, result: SearchResult, spell: Spell = move_text) -> dict[str, Any]:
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
