"""The file that games are kept in. docs/formats.md gives its layout."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hexzero.base.errors import InputError
from hexzero.base.storage import Format, text_checksum

FILE_NAME = "games.sqlite3"
FORMAT = Format("games", 1)
APPLICATION_ID = int.from_bytes(b"hxzg")  # which tells this file from other programs'
BUSY_SECONDS = 10  # to wait for another server that shares the file

_DAMAGED = "is damaged, and is left as it is: restore it, move it away, or use another --data"
_TROUBLES = {
    sqlite3.SQLITE_FULL: "cannot be written, as the disk is full. Nothing stored is lost",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class StoreError(InputError):
    """The file cannot be read or written. It holds what it held before."""

    def __init__(self, path: Path, trouble: str) -> None:
        super().__init__(f"{path} {trouble}")
        self.for_visitors = f"the server's file of games {trouble}"


class Store:
    """Two texts for each game. A change is on the disk once it, or its transaction, is over."""

    def __init__(self, folder: Path) -> None:
        self.path, self._lock = folder / FILE_NAME, threading.RLock()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
        except OSError as error:
            reason = f"{error.strerror}. Choose another folder with --data"
            raise InputError(f"cannot keep games in {folder}: {reason}") from None
        with self._using():
            self._db = sqlite3.connect(
                self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._db.execute("PRAGMA synchronous = EXTRA")
            self._db.execute("PRAGMA secure_delete = ON")
            with self.transaction():
                self._prepare()

    def _one(self, query: str) -> object:
        return self._db.execute(query).fetchone()[0]

    def _prepare(self) -> None:
        if self._one("PRAGMA quick_check(1)") != "ok":
            raise StoreError(self.path, _DAMAGED)
        if self._one("PRAGMA application_id") == APPLICATION_ID:
            FORMAT.check(self.path, "hexzero.games", self._one("PRAGMA user_version"))
        elif self._one("SELECT count(*) FROM sqlite_master"):
            raise StoreError(self.path, "is another program's: use another --data")
        else:
            self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self._db.execute(f"PRAGMA user_version = {FORMAT.version}")
            self._db.execute(
                "CREATE TABLE games (id TEXT PRIMARY KEY, facts TEXT, tree TEXT, crc32 TEXT)"
            )

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                other = f"cannot be used ({error}). Nothing stored is lost"
                raise StoreError(self.path, _TROUBLES.get(code, other)) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Nobody else writes meanwhile, and its writes reach the disk together or not at all."""
        with self._using(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def read(self, game_id: str) -> tuple[str, str] | None:
        # As bytes, since damaged text need not be UTF-8.
        query = "SELECT CAST(facts AS BLOB), CAST(tree AS BLOB), CAST(crc32 AS BLOB) FROM games"
        with self._using():
            rows = self._db.execute(f"{query} WHERE id = ?", [game_id]).fetchall()
        if not rows:
            return None
        facts, tree, checksum = ((part or b"").decode(errors="replace") for part in rows[0])
        if checksum != text_checksum(facts + tree):
            raise StoreError(self.path, "is damaged where it holds this game. Others still open")
        return facts, tree

    def write(self, game_id: str, facts: str, tree: str) -> None:
        row = game_id, facts, tree, text_checksum(facts + tree)
        with self._using():
            self._db.execute("INSERT OR REPLACE INTO games VALUES (?, ?, ?, ?)", row)

    def delete(self, game_id: str) -> None:
        with self._using():
            self._db.execute("DELETE FROM games WHERE id = ?", [game_id])
