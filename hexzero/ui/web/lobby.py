"""Finding and changing games, and the turns of their bots.

The store is the only copy of a game: memory holds one just while a request or a bot works on it.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from fastapi import HTTPException

from hexzero.base.errors import InputError
from hexzero.players.base import BuiltInPlayer
from hexzero.ui.web.facts import Facts
from hexzero.ui.web.roster import Roster
from hexzero.ui.web.store import Store
from hexzero.ui.web.tables import Table

MAX_THINKING = 32  # bots at once. Any other starts when its page next asks for news
RETRY_SECONDS = 0.5  # for a bot that is in trouble,
WANTED_SECONDS = 10  # until nobody has asked for its game for this long

log = logging.getLogger(__name__)


@dataclass
class Turn:
    """A bot at work."""

    began: float = field(default_factory=time.monotonic)
    wanted: float = field(default_factory=time.monotonic)
    trouble: InputError | None = None


class Lobby:
    def __init__(self, store: Store, roster: Roster) -> None:
        self._store, self._roster = store, roster
        self._turns: dict[str, Turn] = {}
        self._lock = threading.Lock()

    def peek(self, table_id: str) -> Table | None:
        row = self._store.read(table_id)
        return row and Table(Facts.model_validate_json(row[0]), row[1])

    def _read(self, table_id: str) -> Table:
        if (table := self.peek(table_id)) is None:
            reason = "it was deleted, or the server has another data folder now"
            raise HTTPException(404, f"there is no such game: {reason}")
        return table

    def _write(self, table: Table) -> None:
        self._store.write(table.facts.id, table.facts.model_dump_json(), table.tree.to_json())

    def find(self, table_id: str) -> Table:
        """A bot whose turn it is takes that up, after a restart too."""
        table = self._read(table_id)
        self._wake(table)
        return table

    def add(self, table: Table) -> None:
        self._write(table)
        self._wake(table)

    @contextmanager
    def changing(self, table_id: str) -> Iterator[Table]:
        """The change is on the disk when the block is over, or else it has not happened."""
        with self._store.transaction():
            yield (table := self._read(table_id))
            self._write(table)
        self._wake(table)

    def delete(self, table_id: str, person: str) -> None:
        if person != self._read(table_id).facts.host:
            raise HTTPException(403, "only whoever made a game can delete it")
        self._store.delete(table_id)

    def turn(self, table: Table) -> Turn:
        return (table.bot_is_due and self._turns.get(table.facts.id)) or Turn()

    def _wake(self, table: Table) -> None:
        table_id = table.facts.id
        with self._lock:
            if table_id in self._turns:
                self._turns[table_id].wanted = time.monotonic()
            elif table.bot_is_due and len(self._turns) < MAX_THINKING:
                turn = self._turns[table_id] = Turn()
                threading.Thread(target=self._work, args=[table_id, turn], daemon=True).start()

    def _work(self, table_id: str, turn: Turn) -> None:
        try:
            while time.monotonic() - turn.wanted < WANTED_SECONDS:
                try:
                    return self._take_turn(table_id, turn)
                except InputError as error:
                    turn.trouble = error
                    time.sleep(RETRY_SECONDS)
                except HTTPException:  # the game was deleted meanwhile
                    return
        finally:
            with self._lock:
                del self._turns[table_id]

    def _bot(self, table: Table) -> BuiltInPlayer:
        game, name = table.tree.start.game, table.facts.opponent
        if name not in self._roster.names(game):
            remedy = f"start it with --player {name}=CHECKPOINT, or Play on against another"
            raise InputError(f"the server no longer offers {name}: {remedy}")
        return self._roster.opponent(game, name, table.facts.level)

    def _take_turn(self, table_id: str, turn: Turn) -> None:
        """Searches with no lock held. A move for a position that has been undone is dropped."""
        bot = None
        while (asked := self._read(table_id)).bot_is_due:
            bot = bot or self._bot(asked)
            try:
                move = bot.choose(asked.game_at(asked.tree.end).state)
            except ValueError as error:
                log.warning("the bot resigns a game that it cannot play: %s", error)
                move = None
            with self.changing(table_id) as table:
                if table.tree.end != asked.tree.end:
                    bot, turn.began = None, time.monotonic()
                elif move is None:
                    table.give_up(1 - table.facts.side)
                else:
                    table.play(move)
            turn.trouble = None
