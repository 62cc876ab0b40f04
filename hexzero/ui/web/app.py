"""The routes of the browser game."""

import base64
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, Header, HTTPException, Query, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field

from hexzero.errors import InputError
from hexzero.games import GAMES, game_info, new_game
from hexzero.records.controller import GameController
from hexzero.records.files import format_record, parse_record, record_suffix
from hexzero.records.record import MAX_STEPS
from hexzero.ui.web import views
from hexzero.ui.web.bot_routes import CAPABILITIES_PATH, TURN_PATH, bot_routes
from hexzero.ui.web.guards import guard, share
from hexzero.ui.web.roster import LEVELS, PEOPLE, Roster
from hexzero.ui.web.tables import Lobby, Table

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
MAX_SEARCHES = 8  # analyses and bot API turns at once; each game's bot also has one
ANALYSIS_SECONDS = 0.25

Token = Annotated[str, Header(alias="X-Seat")]
Ply = Annotated[int | None, Query(ge=0)]


class NewGame(BaseModel):
    model_config = ConfigDict(extra="forbid")

    game: str = Field("hex", max_length=20)
    size: int | None = None
    swap: bool | None = None
    side: Literal[0, 1] = 0
    opponent: str = "pretrained"
    level: str = "steady"
    record: str | None = None  # a file in base64, which then decides the game

    def controller(self) -> GameController:
        if self.record is not None:
            game = GameController(parse_record(base64.b64decode(self.record)))
            if game.state.options.get("placement_radius", 0) > 8:
                raise InputError("the browser plays HeXO with a radius of 8 at most")
            return game
        options = self.model_dump(include={"size", "swap"}, exclude_none=True)
        if "max_moves" in game_info(self.game).defaults:
            options["max_moves"] = MAX_STEPS  # live games have no limit but a record's
        return GameController(new_game(self.game, **options))


class MoveRequest(BaseModel):
    move: str = Field(max_length=40)


class JoinRequest(BaseModel):
    invitation: str = Field(max_length=100)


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
        games = {
            name: {
                "title": g.title,
                "sides": g.sides,
                **g.defaults,
                "opponents": roster.names(name),
            }
            for name, g in GAMES.items()
        }
        return {"games": games, "levels": list(LEVELS)}

    @app.post("/api/games")
    def create(request: NewGame) -> dict[str, str]:
        game, make_bot = request.controller(), None
        if request.opponent not in PEOPLE:
            make_bot = partial(roster.player, game.state.game, request.opponent, request.level)
            make_bot()  # refuses an unknown name or level now
        if request.record is None and make_bot:
            names = "", request.opponent
            game.record.names = names[request.side], names[1 - request.side]
        table = Table(game, request.side, request.opponent, make_bot)
        with table.changing():
            tables.add(table)
        return {"id": table.id, "token": table.host_token}

    @app.get("/api/games/{table_id}", response_model=None)
    def show(
        table: Found, token: Token = "", ply: Ply = None, since: int | None = None
    ) -> dict[str, Any] | Response:
        if since == table.version:
            return Response(status_code=204)
        return views.table_view(table, token, ply)

    @app.post("/api/games/{table_id}/join")
    def join(table: Found, request: JoinRequest) -> dict[str, str]:
        return {"token": table.join(request.invitation)}

    @app.post("/api/games/{table_id}/move")
    def move(table: Found, request: MoveRequest, token: Token = "") -> dict[str, Any]:
        table.move(token, request.move)
        return views.table_view(table, token)

    @app.post("/api/games/{table_id}/undo")
    def undo(table: Found, token: Token = "") -> dict[str, Any]:
        table.undo(token)
        return views.table_view(table, token)

    @app.post("/api/games/{table_id}/resign")
    def resign(table: Found, token: Token = "") -> dict[str, Any]:
        table.resign(token)
        return views.table_view(table, token)

    @app.get("/api/games/{table_id}/analysis")
    def analysis(table: Found, ply: Ply = None) -> dict[str, Any]:
        with table.lock:
            if not views.may_analyze(table):
                raise HTTPException(403, "a game between two people is analysed once it is over")
            _, state = views.position_at(table, ply)
        with searching():
            player = roster.thinker(state.game, table.opponent, seconds=ANALYSIS_SECONDS)
            return views.analysis_view(state, player.analyze([state])[0])

    @app.get("/api/games/{table_id}/record")
    def record(table: Found) -> Response:
        with table.lock:
            text, suffix = format_record(table.game.record), record_suffix(table.game.record)
        saved_as = {"Content-Disposition": f'attachment; filename="hexzero-game{suffix}"'}
        return Response(text.encode(errors="replace"), headers=saved_as, media_type="text/plain")

    app.include_router(bot_routes(roster, searching))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
