"""Open games, and who may move in them."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastapi import HTTPException

from hexzero.games import parse_move
from hexzero.players.base import BuiltInPlayer
from hexzero.records.controller import GameController

MAX_TABLES = 200
IDLE_SECONDS = 3600  # an unfinished game this quiet may give up its place

log = logging.getLogger(__name__)


def _same(secret: str | None, given: str) -> bool:
    return secret is not None and secrets.compare_digest(
        secret.encode(), given.encode(errors="replace")
    )


class Table:
    """A seat belongs to whoever holds its token. The host holds both when two share a screen."""

    def __init__(
        self,
        game: GameController,
        side: int,
        opponent: str,
        make_bot: Callable[[], BuiltInPlayer] | None,
    ) -> None:
        self.id, self.host_token = secrets.token_urlsafe(9), secrets.token_urlsafe(18)
        self.game, self.opponent = game, opponent
        self.invitation = secrets.token_urlsafe(18) if opponent == "link" else None
        self.version, self.touched = 0, time.monotonic()
        self.thinking = False
        self.lock = threading.RLock()
        self._tokens: list[str | None] = [self.host_token, self.host_token]
        if opponent != "here":
            self._tokens[1 - side] = None
        self._make_bot, self._bot_side = make_bot, 1 - side if make_bot else None

    def seats(self, token: str) -> list[int]:
        return [side for side in (0, 1) if _same(self._tokens[side], token)]

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            yield
            self.version += 1
            if self._bot_is_due() and not self.thinking:
                self.thinking = True
                threading.Thread(target=self._think, daemon=True).start()

    def _held_seats(self, token: str) -> list[int]:
        if not (seats := self.seats(token)):
            raise HTTPException(403, "you have no seat at this game")
        return seats

    def join(self, invitation: str) -> str:
        with self.changing():
            if not _same(self.invitation, invitation):
                raise HTTPException(403, "this invitation has been used, or is not for this game")
            self.invitation, token = None, secrets.token_urlsafe(18)
            self._tokens[self._tokens.index(None)] = token
            return token

    def move(self, token: str, text: str) -> None:
        with self.changing():
            if self.game.to_move not in (None, *self._held_seats(token)):
                raise HTTPException(403, "it is not your turn")
            self.game.play(parse_move(self.game.state, text))

    def undo(self, token: str) -> None:
        with self.changing():
            seats, record = self._held_seats(token), self.game.record
            last = record.movers()[-1:] if record.resigned is None else [record.resigned]
            if self.opponent == "link" and last != seats:
                raise HTTPException(403, "you can only take back a move that has had no reply")
            self.game.undo(seats)

    def resign(self, token: str) -> None:
        with self.changing():
            seats = self._held_seats(token)
            self.game.resign(seats[0] if len(seats) == 1 else self.game.to_move or 0)

    def _bot_is_due(self) -> bool:
        return self._bot_side is not None and self.game.to_move == self._bot_side

    def _think(self) -> None:
        """Searches with no lock held. A move for a position that has been undone is dropped."""
        assert self._make_bot and self._bot_side is not None
        bot = self._make_bot()
        while True:
            with self.lock:
                if not self._bot_is_due():
                    self.thinking = False
                    self.version += 1
                    return
                state = self.game.state.copy()
            try:
                move = bot.choose(state)
            except ValueError as error:
                log.warning("the bot resigns a game that it cannot play: %s", error)
                move = None
            with self.changing():
                if self._bot_is_due() and self.game.state.key == state.key:
                    if move is None:
                        self.game.resign(self._bot_side)
                    else:
                        self.game.play(move)


class Lobby:
    def __init__(self, capacity: int = MAX_TABLES) -> None:
        self._tables: dict[str, Table] = {}
        self._capacity, self._lock = capacity, threading.Lock()

    def add(self, table: Table) -> None:
        with self._lock:
            if len(self._tables) >= self._capacity:
                idle = time.monotonic() - IDLE_SECONDS
                spare = [
                    t for t in self._tables.values() if t.game.to_move is None or t.touched < idle
                ]
                if not spare:
                    raise HTTPException(429, "too many games are open; try again later")
                del self._tables[min(spare, key=lambda t: t.touched).id]
            self._tables[table.id] = table

    def find(self, table_id: str) -> Table:
        if (table := self._tables.get(table_id)) is None:
            raise HTTPException(404, "there is no such game; the server may have restarted")
        table.touched = time.monotonic()
        return table
