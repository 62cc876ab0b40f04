"""Showing and changing one game. Each route that changes it answers once that is stored."""

import time
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response

from hexzero.records.files import format_record, record_suffix
from hexzero.ui.web import views
from hexzero.ui.web.facts import LEAST_TOKEN, digest, new_token
from hexzero.ui.web.lobby import Lobby
from hexzero.ui.web.requests import At, ExploreRequest, JoinRequest, MoveRequest, Person, Token
from hexzero.ui.web.tables import Table

View = dict[str, Any]


def game_routes(lobby: Lobby) -> APIRouter:
    router = APIRouter(prefix="/api/games/{table_id}")
    Found = Annotated[Table, Depends(lobby.find)]

    def view(table: Table, token: str, at: int) -> View:
        return views.table_view(table, token, at, time.monotonic() - lobby.turn(table).began)

    def changer(table_id: str, token: Token = "", at: At = None) -> Callable[..., View]:
        def change(action: Callable[[Table, str, int], int | None]) -> View:
            """The action gives the position to show next, or None for the game's last."""
            if len(token) < LEAST_TOKEN:
                raise HTTPException(403, "you are watching, and have no seat at this game")
            with lobby.changing(table_id) as table:
                reached = action(table, digest(token), table.find(at))
            return view(table, token, table.tree.end if reached is None else reached)

        return change

    Change = Annotated[Callable[..., View], Depends(changer)]

    @router.get("", response_model=None)
    def show(
        table: Found, token: Token = "", at: At = None, since: int | None = None
    ) -> View | Response:
        if since != table.version(digest(token)):
            return view(table, token, table.find(at))
        if trouble := lobby.turn(table).trouble:
            raise trouble.with_traceback(None)
        return Response(status_code=204)

    @router.delete("", status_code=204)
    def delete(table_id: str, person: Person) -> None:
        lobby.delete(table_id, person)

    @router.post("/join")
    def join(table_id: str, request: JoinRequest, token: Token = "") -> dict[str, str]:
        """Seats the caller's own token if there is one, so that asking again does no harm."""
        token = token if len(token) >= LEAST_TOKEN else new_token()
        with lobby.changing(table_id) as table:
            table.join(digest(token), request.invitation)
        return {"token": token}

    @router.post("/move")
    def move(change: Change, request: MoveRequest) -> View:
        return change(lambda table, person, at: table.move(person, at, request.move))

    @router.post("/explore")
    def explore(change: Change, request: ExploreRequest) -> View:
        return change(lambda table, person, at: table.explore(person, at, request.moves))

    @router.post("/resign")
    def resign(change: Change) -> View:
        return change(lambda table, person, _: table.resign(person))

    @router.post("/redo")
    def redo(change: Change) -> View:
        return change(lambda table, person, _: table.redo(person))

    def offer(action: Callable[[Table, str, int], int | None]) -> None:
        @router.post(f"/{action.__name__}")
        def route(change: Change) -> View:
            return change(action)

    for action in (Table.undo, Table.rewind, Table.remove, Table.promote):
        offer(action)

    @router.get("/record")
    def record(table: Found, person: Person, at: At = None, bare: bool = False) -> Response:
        """All that the caller sees, or only the line to `at`. `bare` is for the HeXO site."""
        saved = table.record_for(person, None if at is None else table.find(at))
        text = format_record(saved, details=not bare)
        name = f"hexzero-game{'-bare' * bare}{record_suffix(saved)}"
        saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(text.encode(errors="replace"), headers=saved_as, media_type="text/plain")

    return router
