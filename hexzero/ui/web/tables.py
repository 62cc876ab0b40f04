"""Open games, and who may move in them."""

import copy
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fastapi import HTTPException

from hexzero.errors import InputError
from hexzero.players.base import BuiltInPlayer
from hexzero.records.controller import GameController
from hexzero.records.record import Record

MAX_TABLES = 200
# An unfinished game that nobody has open keeps its place this long for each move made in it,
SECONDS_A_MOVE = 120
IDLE_SECONDS = 3600  # up to this
ON_SCREEN_SECONDS = 5  # since a page last asked for news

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
        notation: Record | None = None,
    ) -> None:
        """Moves are read and written as `notation` does, and by default as the engine does."""
        self.notation = notation or Record(game.record.start)
        self.values: dict[int, float] = {}  # the first player's, by the position's key
        self.id, self.host_token = secrets.token_urlsafe(9), secrets.token_urlsafe(18)
        self.game, self.opponent = game, opponent
        self.invitation = secrets.token_urlsafe(18) if opponent == "link" else None
        self.version, self.touched = 0, time.monotonic()
        self.polled = -math.inf  # when a page last asked for news
        self.effort = 0  # how often people have moved, resigned or joined
        self.loaded = bool(game.record.moves)
        self.thinking, self.thinking_since = False, 0.0
        self.lock = threading.RLock()
        self._tokens: list[str | None] = [self.host_token, self.host_token]
        if opponent != "here":
            self._tokens[1 - side] = None
        self._make_bot, self._bot_side = make_bot, 1 - side if make_bot else None

    def seats(self, token: str) -> list[int]:
        return [side for side in (0, 1) if _same(self._tokens[side], token)]

    def shown(self, ply: int | None, line: str = "") -> GameController:
        """A copy of the game after `ply` of its moves, and then those of a side line."""
        with self.lock:
            record = copy.deepcopy(self.game.record)
        played = len(record.moves)
        if line.strip() or (ply is not None and ply < played):
            record.truncate(played if ply is None else min(ply, played))
        shown = GameController(record)
        for text in line.split():
            shown.play(self.notation.parse(text))
        return shown

    @contextmanager
    def changing(self) -> Iterator[None]:
        with self.lock:
            yield
            self.version += 1
            if self._bot_is_due() and not self.thinking:
                self.thinking, self.thinking_since = True, time.monotonic()
                threading.Thread(target=self._think, daemon=True).start()

    def _held_seats(self, token: str) -> list[int]:
        if not (seats := self.seats(token)):
            raise HTTPException(403, "you are watching, and have no seat at this game")
        return seats

    def join(self, invitation: str, token: str = "") -> str:
        """Someone who has a seat keeps it, and leaves the other free."""
        if self.seats(token):
            return token
        with self.changing():
            if not _same(self.invitation, invitation):
                raise HTTPException(403, "this invitation has been used, or is not for this game")
            self.invitation, token = None, secrets.token_urlsafe(18)
            self._tokens[self._tokens.index(None)] = token
            self.effort += 1
            return token

    def move(self, token: str, text: str) -> None:
        with self.changing():
            if self.game.to_move not in (None, *self._held_seats(token)):
                raise HTTPException(403, "it is not your turn")
            self.game.play(self.notation.parse(text))
            self.effort += 1

    def _undo_refusal(self, seats: list[int], ply: int | None) -> str | None:
        """Why the rules of a game through a link forbid an undo, if they do."""
        if self.opponent != "link":
            return None
        if self.game.to_move is None:
            return "a finished game between two people stays finished"
        if set(self.game.record.movers()[-1 if ply is None else ply :]) != set(seats):
            return "you can only take back a move that has had no reply"
        return None

    def may_undo(self, seats: list[int], ply: int | None) -> bool:
        if not seats or self._undo_refusal(seats, ply):
            return False
        record = self.game.record
        return ply is not None or any(side in seats for side in [*record.movers(), record.resigned])

    def undo(self, token: str, ply: int | None = None) -> None:
        """Takes back the holder's last move, or else every move after `ply`."""
        with self.changing():
            seats = self._held_seats(token)
            if refusal := self._undo_refusal(seats, ply):
                raise HTTPException(403, refusal)
            if ply is None:
                self.game.undo(seats)
            elif ply < len(self.game.record.moves):
                self.game.record.truncate(ply)
                self.game = GameController(self.game.record)
            else:
                raise InputError("there is no later move to take back")

    def resign(self, token: str) -> None:
        with self.changing():
            seats = self._held_seats(token)
            self.game.resign(seats[0] if len(seats) == 1 else self.game.to_move or 0)
            self.effort += 1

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
                else:
                    bot, self.thinking_since = self._make_bot(), time.monotonic()


def _worth(table: Table) -> int | None:
    """How much would be lost with a game, or None if it must be kept."""
    if not table.effort:
        return int(table.loaded or table.invitation is not None)
    if table.game.to_move is None:
        return 2
    patience = min(IDLE_SECONDS, SECONDS_A_MOVE * table.effort)
    return 3 if time.monotonic() - table.touched > patience else None


def _on_screen(table: Table) -> bool:
    return time.monotonic() - table.polled < ON_SCREEN_SECONDS


class Lobby:
    """When it is full, untouched games give way first, then finished ones, then abandoned ones.

    Any that is on a screen goes last: among finished games, each new one would replace the last.
    """

    def __init__(self, capacity: int = MAX_TABLES) -> None:
        self._tables: dict[str, Table] = {}
        self._capacity, self._lock = capacity, threading.Lock()

    def add(self, table: Table) -> None:
        with self._lock:
            if len(self._tables) >= self._capacity:
                spare = [
                    (_on_screen(held), worth, held.touched, held.id)
                    for held in self._tables.values()
                    if (worth := _worth(held)) is not None
                ]
                if not spare:
                    raise HTTPException(429, "too many games are being played; try again later")
                del self._tables[min(spare)[-1]]
            self._tables[table.id] = table

    def peek(self, table_id: str) -> Table | None:
        """Unlike find(), this does not count as having the game open."""
        return self._tables.get(table_id)

    def find(self, table_id: str) -> Table:
        if (table := self.peek(table_id)) is None:
            reason = "it may have expired, or the server restarted"
            raise HTTPException(404, f"there is no such game: {reason}")
        table.touched = time.monotonic()
        return table
