"""The routes of the browser game."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Response
from fastapi.staticfiles import StaticFiles

from hexzero.records.controller import GameController
from hexzero.records.files import format_record, record_suffix
from hexzero.records.record import Record
from hexzero.ui.web import views
from hexzero.ui.web.analysis_routes import ANALYSIS_SECONDS as ANALYSIS_SECONDS
from hexzero.ui.web.analysis_routes import analysis_routes
from hexzero.ui.web.bot_routes import CAPABILITIES_PATH, TURN_PATH, bot_routes
from hexzero.ui.web.guards import guard, share
from hexzero.ui.web.requests import (
    Brought,
    JoinRequest,
    Line,
    MoveRequest,
    NewGame,
    Ply,
    Source,
    StandingsRequest,
    Token,
)
from hexzero.ui.web.roster import PEOPLE, Roster
from hexzero.ui.web.tables import Lobby, Table

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
MAX_SEARCHES = 8  # analyses and bot API turns at once; each game's bot also has one


def _continued(tables: Lobby, source: Source) -> tuple[GameController, Record]:
    """The position as an unfinished game, and the notation that it is shown in."""
    table = tables.find(source.id)
    if not views.may_analyze(table):
        raise HTTPException(403, "a game between two people can be played on from once it is over")
    game = table.shown(source.ply, source.line)
    game.record.truncate(len(game.record.moves))  # drops a resignation
    return game, table.notation


def _name_players(record: Record, request: NewGame, roster: Roster) -> None:
    """A person does not play under the name of the bot whose side they take over."""
    bots = roster.names(record.start.game)
    names = ["" if name in bots else name for name in record.names]
    if request.opponent not in PEOPLE:
        names[1 - request.side] = request.opponent
    record.names = names[0], names[1]


def _new_table(request: NewGame, roster: Roster, tables: Lobby) -> Table:
    if request.source:
        game, notation = _continued(tables, request.source)
    else:
        game = request.controller()
        notation = game.record if request.frame == "record" else Record(game.record.start)
    make_bot = None
    if request.opponent not in PEOPLE:
        make_bot = partial(roster.opponent, game.state.game, request.opponent, request.level)
        make_bot()  # refuses an unknown name or level now
    if request.source or request.opponent != "here":
        _name_players(game.record, request, roster)
    return Table(game, request.side, request.opponent, make_bot, notation)


def create_app(
    roster: Roster,
    hosts: Sequence[str] = LOOPBACK_NAMES,
    lobby: Lobby | None = None,
    origins: Sequence[str] = (),
) -> FastAPI:
    """Pages from `origins` may call the bot API."""
    # No schema means no generated documentation pages, which would load scripts from other hosts.
    app = FastAPI(
        title="hexzero",
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    share(app, origins, (CAPABILITIES_PATH, TURN_PATH))
    guard(app, hosts)
    tables, slots = lobby or Lobby(), threading.Semaphore(MAX_SEARCHES)
    Found = Annotated[Table, Depends(tables.find)]

    @contextmanager
    def searching() -> Iterator[None]:
        if not slots.acquire(blocking=False):
            raise HTTPException(429, "too many searches are running; try again shortly")
        try:
            yield
        finally:
            slots.release()

    @app.get("/api/choices")
    def choices() -> dict[str, Any]:
        return views.choices_view(roster)

    @app.post("/api/records")
    def records(request: Brought) -> dict[str, Any]:
        return {"games": [views.standing_view(GameController(r)) for r in request.records()]}

    @app.post("/api/standings")
    def standings(request: StandingsRequest) -> dict[str, Any]:
        held = filter(None, map(tables.peek, set(request.ids)))
        return {"games": {table.id: views.standing_view(table.game) for table in held}}

    @app.post("/api/games")
    def create(request: NewGame) -> dict[str, str]:
        table = _new_table(request, roster, tables)
        with table.changing():
            tables.add(table)
        return {"id": table.id, "token": table.host_token}

    @app.get("/api/games/{table_id}", response_model=None)
    def show(
        table: Found, token: Token = "", ply: Ply = None, line: Line = "", since: int | None = None
    ) -> dict[str, Any] | Response:
        if since is not None:
            table.polled = time.monotonic()
        if since == table.version:
            return Response(status_code=204)
        return views.table_view(table, token, ply, line)

    @app.post("/api/games/{table_id}/join")
    def join(table: Found, request: JoinRequest, token: Token = "") -> dict[str, str]:
        return {"token": table.join(request.invitation, token)}

    @app.post("/api/games/{table_id}/move")
    def move(table: Found, request: MoveRequest, token: Token = "") -> dict[str, Any]:
        table.move(token, request.move)
        return views.table_view(table, token)

    @app.post("/api/games/{table_id}/undo")
    def undo(table: Found, token: Token = "", ply: Ply = None) -> dict[str, Any]:
        table.undo(token, ply)
        return views.table_view(table, token)

    @app.post("/api/games/{table_id}/resign")
    def resign(table: Found, token: Token = "") -> dict[str, Any]:
        table.resign(token)
        return views.table_view(table, token)

    @app.get("/api/games/{table_id}/record")
    def record(table: Found, ply: Ply = None, line: Line = "") -> Response:
        shown = table.shown(ply, line).record
        text, suffix = format_record(shown), record_suffix(shown)
        saved_as = {"Content-Disposition": f'attachment; filename="hexzero-game{suffix}"'}
        return Response(text.encode(errors="replace"), headers=saved_as, media_type="text/plain")

    app.include_router(analysis_routes(roster, tables, searching))
    app.include_router(bot_routes(roster, searching))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
