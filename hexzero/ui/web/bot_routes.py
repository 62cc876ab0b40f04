"""The HeXO community's stateless bot API."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from fastapi import APIRouter

from hexzero.base import bundled
from hexzero.base.errors import InputError
from hexzero.games import UNLIMITED_MOVES, Move, new_game
from hexzero.records.bot_api import DEFAULT_ROOT, VERSION, Coord, Turn, TurnReply, TurnRequest
from hexzero.ui.web.roster import MAX_SECONDS, Roster

CAPABILITIES_PATH, TURN_PATH = "/capabilities.json", f"/{DEFAULT_ROOT}/turn"
DEFAULT_SECONDS = 1.0
MARGIN_SECONDS = 0.02  # of the caller's limit, for everything but the search


def bot_routes(roster: Roster, searching: Callable[[], AbstractContextManager[None]]) -> APIRouter:
    router = APIRouter()

    @router.get(CAPABILITIES_PATH)
    def capabilities() -> dict[str, Any]:
        return {
            "meta": {"name": "hexzero", "version": bundled.VERSION, "tags": ["mcts", "gnn"]},
            "stateless": {"versions": {VERSION: {"move_time_limit": True, "request_id": True}}},
        }

    @router.post(TURN_PATH, response_model_exclude_none=True)
    def turn(request: TurnRequest) -> TurnReply:
        limit = DEFAULT_SECONDS if request.time_limit is None else request.time_limit
        deadline = time.monotonic() + 0.9 * min(limit, MAX_SECONDS) - MARGIN_SECONDS
        state = request.board.state(new_game("hexo", max_moves=UNLIMITED_MOVES))
        if state.is_terminal:
            raise InputError("the game is over")
        for_x, value = 1 if state.to_move == 0 else -1, 0.0
        pieces: list[Move] = []
        with searching():
            player = roster.thinker("hexo", simulations=2)
            while len(pieces) < 2 and not state.is_terminal:
                share = 0.65 if state.stones_left == 2 else 1.0
                player.set_clock(max(0.0, deadline - time.monotonic()) * share)
                [result] = player.analyze([state])
                pieces.append(result.move)
                value = result.value
                state.play(result.move)
        if len(pieces) == 1:  # a turn must have two stones, even when the first one wins
            before = request.board.state(state)
            pieces.append(next(move for move in before.legal_moves() if move != pieces[0]))
        move = Turn(
            pieces=[Coord.of(piece) for piece in pieces], evaluation={"heuristic": for_x * value}
        )
        return TurnReply(move=move, request_id=request.request_id)

    return router
