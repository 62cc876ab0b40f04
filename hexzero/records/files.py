"""Reading and writing records, whichever notation they are in."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.base.storage import write_atomically
from hexzero.games import traits
from hexzero.records import htttx, links, move_lists, sgf, sgf_syntax, sites
from hexzero.records.game_tree import GameTree
from hexzero.records.htttx_writing import format_for_site, format_htttx
from hexzero.records.record import MAX_BYTES, Record
from hexzero.records.sgf_writing import format_sgf
from hexzero.records.text import TOO_LARGE, Reader, Unread, decoded

MAX_PREAMBLE = 1 << 16

log = logging.getLogger(__name__)


def _games(reader: Reader, size: int | None, game: str | None) -> Iterator[Unread] | None:
    """None if the text is in no known notation. Text ahead of a record is skipped."""
    text = reader.text
    notations = {sgf_syntax.START: sgf.games, htttx.START: htttx.games}
    if sites.MARK.search(text):
        notations[sites.START] = sites.games
    starts = filter(None, (start.search(text, 0, MAX_PREAMBLE) for start in notations))
    if first := min(starts, key=re.Match.start, default=None):
        reader.seek(first.re)
        return notations[first.re](reader)
    if links.LINK.search(text):
        return links.games(reader)
    return move_lists.games(reader, size, game) if move_lists.is_move_list(text) else None


def _unread(pieces: Iterable[str], size: int | None, game: str | None) -> Iterator[Unread]:
    reader = Reader(pieces)
    if games := _games(reader, size, game):
        return games
    if len(reader.text) > MAX_BYTES:
        raise InputError(f"no game was found, or {TOO_LARGE}")
    if re.match(r"\s*https?:/", reader.text, re.IGNORECASE):
        raise InputError(
            "no game was found: links are never fetched, and only HexWorld's and trmph's hold "
            "their moves. Download the game's record"
        )
    raise InputError(
        "no game was found: give SGF, HTTTX, JSON from PlayHex or the HeXO site, a HexWorld or "
        "trmph link, or moves such as c2 swap f6"
    )


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{': ' * bool(place)}{error}") from None


def _outcome(read: Unread) -> Record | InputError:
    try:
        return read()
    except InputError as error:
        return InputError(str(error))  # with no traceback, which would keep the game's text alive


def parse_collection(
    data: str | bytes, size: int | None = None, game: str | None = None
) -> Iterator[Record | InputError]:
    """Each game in `data`, or what is wrong with it. `size` and `game` are for a move list."""
    pieces = [data] if isinstance(data, str) else decoded(io.BytesIO(data))
    return map(_outcome, _unread(pieces, size, game))


def _is_a_game_itself(source: str) -> bool:
    """A missing file such as `g1.sgf` must not be taken for a move list."""
    if os.path.lexists(source):
        return False
    if links.LINK.search(source) or re.match(r"\s*https?:/", source, re.IGNORECASE):
        return True
    is_a_name = re.search(r"\.[A-Za-z]{3,}$|^[\w.]*/", source)
    return not is_a_name and bool(_games(Reader([source]), None, None))


@contextmanager
def _opened(source: str | Path, size: int | None, game: str | None) -> Iterator[Iterator[Unread]]:
    """An error is given the file's name."""
    if source == "-":
        if sys.stdin is None:
            raise InputError("standard input is closed")
        binary = getattr(sys.stdin, "buffer", None)
        with _naming("standard input"):
            yield _unread(decoded(binary) if binary else sys.stdin, size, game)
    elif isinstance(source, str) and _is_a_game_itself(source):
        yield _unread([source], size, game)
    else:
        try:
            with Path(source).open("rb") as file, _naming(str(source)):
                yield _unread(decoded(file), size, game)
        except OSError as error:
            raise InputError(f"cannot read {source!s:.300}: {error.strerror}") from None


def read_collection(
    path: str | Path, size: int | None = None, game: str | None = None
) -> Iterator[Record | InputError]:
    """Each game of `read_records`, or what is wrong with it. The file is read as they are taken."""
    with _opened(path, size, game) as games:
        yield from map(_outcome, games)


def read_records(
    path: str | Path, size: int | None = None, game: str | None = None
) -> list[Record]:
    """Every game of a file, of standard input (`-`), or of a string that is itself a record.

    A broken game is an error. `size` and `game` are for a move list, which names neither.
    """
    records: list[Record] = []
    with _opened(path, size, game) as games:
        for read in games:
            with _naming(f"game {len(records) + 1}" * bool(records)):
                records.append(read())
    return records


class Choice(NamedTuple):
    record: Record
    number: int
    total: int  # of the collection's games
    passed_over: str  # what is wrong with the first game, if that is why it was not chosen


def choose_record(
    path: str | Path, size: int | None = None, game: str | None = None, pick: int | None = None
) -> Choice:
    """One game of `read_records`: number `pick`, from 1, or else the first that is not broken."""
    with _opened(path, size, game) as games:
        count, number, record, fault = 0, 0, None, ""
        for count, read in enumerate(games, 1):
            if record is None and pick in (None, count):
                if isinstance(outcome := _outcome(read), Record):
                    number, record = count, outcome
                else:
                    fault = fault or str(outcome)
        fault = f"game {pick or 1}: {fault}" if fault and count > 1 else fault
        if record is None:
            raise InputError(fault or f"there is no game {pick}: it holds {count}")
        return Choice(record, number, count, fault)


def read_record(
    path: str | Path, size: int | None = None, game: str | None = None, pick: int | None = None
) -> Record:
    """As `choose_record`, with a warning if there are other games and none was picked."""
    record, number, count, passed_over = choose_record(path, size, game, pick)
    if pick is None and count > 1:
        which = f"game {number} ({passed_over})" if passed_over else "the first"
        name = path if os.path.lexists(path) else "the text"
        log.warning(
            "%s holds %d games, and this is %s: choose another with --pick", name, count, which
        )
    return record


def read_game(
    path: str | Path, size: int | None = None, game: str | None = None, pick: int | None = None
) -> State:
    """The position at the end of a record's main line."""
    return read_record(path, size, game, pick).final()


def record_suffix(record: Record) -> str:
    return f".{traits(record.start).notation}"


def format_record(record: Record, details: bool = True) -> str:
    """Without `details`, the main line alone: for HeXO, in the bare form that its site imports."""
    if record_suffix(record) != ".sgf":
        if record.start.game != htttx.standard_start().game:
            raise InputError(f"{record.start.game} has no notation: HTTTX holds only HeXO")
        return format_htttx(record) if details else format_for_site(record)
    if not details:
        tree = GameTree(record)
        record = tree.line(tree.end)
    return format_sgf(record)


def write_record(record: Record, path: str | Path, details: bool = True) -> None:
    """With the record's side lines, comments and properties, unless `details` is False."""
    write_atomically(Path(path), format_record(record, details).encode(errors="replace"))
