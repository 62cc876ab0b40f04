"""The server: starting games, and the routes of its other parts."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException
from fastapi.staticfiles import StaticFiles

from hexzero.base.errors import InputError
from hexzero.records.controller import GameController
from hexzero.records.record import Record
from hexzero.ui.web import views
from hexzero.ui.web.analysis_routes import analysis_routes
from hexzero.ui.web.bot_routes import CAPABILITIES_PATH, TURN_PATH, bot_routes
from hexzero.ui.web.facts import Standing, new_token
from hexzero.ui.web.game_routes import game_routes
from hexzero.ui.web.guards import guard, share
from hexzero.ui.web.lobby import Lobby
from hexzero.ui.web.requests import Brought, NewGame, Source, StandingsRequest
from hexzero.ui.web.roster import PEOPLE, Roster
from hexzero.ui.web.store import Store, StoreError
from hexzero.ui.web.tables import Table, standing_of

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
MAX_SEARCHES = 8  # analyses and bot API turns at once; each game's bot also has one


def _continued(lobby: Lobby, source: Source) -> Record:
    """The position as an unfinished game."""
    if not (table := lobby.find(source.id)).may_analyze:
        raise HTTPException(403, "a game between two people can be played on from once it is over")
    record = table.tree.line(table.find(source.at))
    record.end(None)
    return record


def _name_players(record: Record, request: NewGame, roster: Roster) -> None:
    """A person does not play under the name of the bot whose side they take over."""
    bots = roster.names(record.start.game)
    names = ["" if name in bots else name for name in record.names]
    if request.opponent not in PEOPLE:
        names[1 - request.side] = request.opponent
    record.names = names[0], names[1]


def _new_table(request: NewGame, token: str, roster: Roster, lobby: Lobby) -> Table:
    record = _continued(lobby, request.source) if request.source else request.chosen()
    if request.opponent not in PEOPLE:
        roster.opponent(record.start.game, request.opponent, request.level)  # or refuses them
    if request.source or request.opponent != "here":
        _name_players(record, request, roster)
    return Table.new(record, token, **request.model_dump(include={"opponent", "level", "side"}))


def _entry(game: Record | InputError) -> dict[str, Any]:
    if isinstance(game, InputError):
        return {"problem": str(game)}
    return views.standing_view(standing_of(GameController(game)))


def create_app(
    roster: Roster,
    store: Store,
    hosts: Sequence[str] = LOOPBACK_NAMES,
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
    lobby, slots = Lobby(store, roster), threading.Semaphore(MAX_SEARCHES)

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
        return {"games": [_entry(game) for game in request.games()]}

    @app.post("/api/standings")
    def standings(request: StandingsRequest) -> dict[str, Any]:
        games = {}
        for table_id in set(request.ids):
            try:
                if table := lobby.peek(table_id):
                    summary = views.standing_view(table.facts.standing)
                    games[table_id] = summary | {"opponent": table.facts.opponent}
            except StoreError as error:
                unknown = Standing(title="Unreadable", sides=("?", "?"), status=error.for_visitors)
                games[table_id] = views.standing_view(unknown)
        return {"games": games}

    @app.post("/api/games")
    def create(request: NewGame) -> dict[str, str]:
        token = new_token()
        lobby.add(table := _new_table(request, token, roster, lobby))
        return {"id": table.facts.id, "token": token}

    app.include_router(game_routes(lobby))
    app.include_router(analysis_routes(roster, lobby, searching))
    app.include_router(bot_routes(roster, searching))
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
