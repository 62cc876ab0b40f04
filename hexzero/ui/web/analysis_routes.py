"""What the network thinks of a game's positions."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query

from hexzero._core import State
from hexzero.games.limits import Limits
from hexzero.games.mcts import SearchResult
from hexzero.ui.web.analysis_views import analysis_view, review_view
from hexzero.ui.web.lobby import Lobby
from hexzero.ui.web.requests import At
from hexzero.ui.web.review import Reviewer
from hexzero.ui.web.roster import MAX_SECONDS, Roster
from hexzero.ui.web.tables import Table

ANALYSIS_SECONDS = 0.25

Seconds = Annotated[float, Query(gt=0, le=MAX_SECONDS)]


def analysis_routes(
    roster: Roster, lobby: Lobby, searching: Callable[[], AbstractContextManager[None]]
) -> APIRouter:
    router = APIRouter(prefix="/api/games/{table_id}")

    def open_to_analysis(table_id: str) -> Table:
        if not (table := lobby.find(table_id)).may_analyze:
            raise HTTPException(403, "a game between two people is analysed once it is over")
        return table

    def search(network: str, state: State, simulations: int) -> SearchResult:
        return roster.thinker(state.game, network, seed=0).analyze([state], simulations)[0]

    Found = Annotated[Table, Depends(open_to_analysis)]
    reviewer = Reviewer(search)

    @router.get("/analysis")
    def analysis(
        table: Found, at: At = None, seconds: Seconds = ANALYSIS_SECONDS
    ) -> dict[str, Any]:
        state = table.game_at(table.find(at)).state
        with searching():
            player = roster.thinker(state.game, table.facts.opponent)
            result = player.think(state, Limits(seconds=seconds))
        return analysis_view(state, result, table.notation.spell)

    @router.get("/review")
    def review(table: Found, at: At = None) -> dict[str, Any]:
        """Of the line up to `at`. A request searches for a moment, and the next goes on."""
        path = table.tree.path(table.find(at))
        record = table.tree.line(path[-1])
        moves = [None if ply in record.edits else m for ply, m in enumerate(record.moves, 1)]
        network = roster.analyst(record.start.game, table.facts.opponent)
        with searching():
            found = reviewer.review(network, list(record.positions()), moves, ANALYSIS_SECONDS)
        return review_view(table, path, record, found)

    return router
