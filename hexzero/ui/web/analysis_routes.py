"""What the network thinks of a game's positions."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query

from hexzero._core import State
from hexzero.evaluation.analysis import Step
from hexzero.limits import Limits
from hexzero.records.controller import GameController
from hexzero.records.record import MAX_STEPS
from hexzero.ui.web import views
from hexzero.ui.web.requests import Line, Ply
from hexzero.ui.web.roster import MAX_SECONDS, Roster
from hexzero.ui.web.tables import Lobby, Table

ANALYSIS_SECONDS = 0.25
GRAPH_SIMULATIONS = 16
MAX_VALUES = 2 * MAX_STEPS  # that a game remembers

Seconds = Annotated[float, Query(gt=0, le=MAX_SECONDS)]


def _shown(table: Table, ply: int | None, line: str) -> GameController:
    with table.lock:
        if not views.may_analyze(table):
            raise HTTPException(403, "a game between two people is analysed once it is over")
        if len(table.values) > MAX_VALUES:
            table.values.clear()
        return table.shown(ply, line)


def analysis_routes(
    roster: Roster, tables: Lobby, searching: Callable[[], AbstractContextManager[None]]
) -> APIRouter:
    router = APIRouter(prefix="/api/games/{table_id}")
    Found = Annotated[Table, Depends(tables.find)]

    @router.get("/analysis")
    def analysis(
        table: Found, ply: Ply = None, line: Line = "", seconds: Seconds = ANALYSIS_SECONDS
    ) -> dict[str, Any]:
        state = _shown(table, ply, line).state
        with searching():
            player = roster.thinker(state.game, table.opponent)
            result = player.think(state, Limits(seconds=seconds))
        table.values[state.key] = Step(state, result, None).value_for(0)
        return views.analysis_view(state, result, table.notation.spell)

    @router.get("/chances")
    def chances(table: Found, ply: Ply = None, line: Line = "") -> dict[str, Any]:
        """The first player's value in each position up to this one.

        A request searches for a moment, and gives null for the rest. The next goes on from there.
        """
        record = _shown(table, ply, line).record
        player = roster.thinker(record.start.game, table.opponent)
        deadline: float | None = None

        def value(state: State) -> float | None:
            nonlocal deadline
            if state.is_terminal:
                return Step(state, None, None).value_for(0)
            if state.key not in table.values:
                deadline = deadline or time.monotonic() + ANALYSIS_SECONDS
                if time.monotonic() < deadline:
                    result = player.think(state, Limits(GRAPH_SIMULATIONS, ANALYSIS_SECONDS))
                    table.values.setdefault(state.key, Step(state, result, None).value_for(0))
            return table.values.get(state.key)

        with searching():
            values = [value(state) for state in record.positions()]
        return {"values": values, "movers": record.movers()}

    return router
