"""Reading and writing records, whichever notation they are in."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from w3lib.encoding import html_to_unicode

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import traits
from hexzero.records import hexo_site, htttx, links, sgf, sgf_syntax
from hexzero.records.move_lists import is_move_list, parse_move_list
from hexzero.records.record import MAX_BYTES, Note, Record
from hexzero.storage import write_atomically

MAX_PREAMBLE = 1 << 16

# Reading is put off, so that one broken game does not keep a collection's others shut.
_Unread = Callable[[], Record]

log = logging.getLogger(__name__)


def _text(data: str | bytes) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(f"the record is larger than the limit of {MAX_BYTES >> 20} MB")
    if isinstance(data, bytes):
        parts = sgf_syntax.by_charset(data)
        data = "".join(html_to_unicode(f"charset={name}", part)[1] for name, part in parts)
    return re.sub(r"\r\n?", "\n", data).lstrip("\ufeff").rstrip("\x1a\0")


def _games(text: str, size: int | None, game: str | None) -> Iterator[_Unread] | None:
    """None if the text is in no known notation. Text ahead of a record is skipped."""
    saved = hexo_site.MARK.search(text) and hexo_site.START.search(text, 0, MAX_PREAMBLE)
    tree = sgf_syntax.START.search(text, 0, MAX_PREAMBLE)
    turns = htttx.START.search(text, 0, MAX_PREAMBLE)
    if first := min(filter(None, (saved, tree, turns)), key=re.Match.start, default=None):
        if first is saved:
            return (partial(hexo_site.parse_position, each) for each in hexo_site.objects(text))
        return (sgf.games if first is tree else htttx.games)(text, first.start())
    if links.LINK.search(text):
        return (partial(links.parse_link, link[1]) for link in links.LINK.finditer(text))
    return iter([partial(parse_move_list, text, size, game)]) if is_move_list(text) else None


def _unread(data: str | bytes, size: int | None, game: str | None) -> Iterator[_Unread]:
    text = _text(data)
    if games := _games(text, size, game):
        return games
    if re.match(r"\s*https?:/", text, re.IGNORECASE):
        raise InputError(
            "no game was found: links are never fetched, and only HexWorld's and trmph's hold "
            "their moves. Download the game's record"
        )
    raise InputError(
        "no game was found: give SGF, HTTTX, the HeXO site's JSON, a HexWorld or trmph link, or "
        "moves such as c2 swap f6"
    )


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{': ' * bool(place)}{error}") from None


def parse_records(
    data: str | bytes, size: int | None = None, game: str | None = None
) -> list[Record]:
    """Every game in `data`, in any notation. `size` and `game` are for a move list."""
    games = _unread(data, size, game)
    records: list[Record] = []
    while True:
        with _naming(f"game {len(records) + 1}" * bool(records)):
            if not (read := next(games, None)):
                return records
            records.append(read())


def parse_record(data: str | bytes, size: int | None = None, game: str | None = None) -> Record:
    """The first game in `data`."""
    return next(_unread(data, size, game))()


def _is_a_game_itself(source: str) -> bool:
    """A missing file such as `g1.sgf` must not be taken for a move list."""
    if os.path.lexists(source):
        return False
    if links.LINK.search(source) or re.match(r"\s*https?:/", source, re.IGNORECASE):
        return True
    return not re.search(r"\.[A-Za-z]{3,}$|^[\w.]*/", source) and bool(_games(source, None, None))


def _load(source: str | Path) -> tuple[str, str | bytes]:
    """A name for messages, and the content."""
    if source == "-":
        if sys.stdin is None:
            raise InputError("standard input is closed")
        return "standard input", getattr(sys.stdin, "buffer", sys.stdin).read(MAX_BYTES + 1)
    if isinstance(source, str) and _is_a_game_itself(source):
        return "", source
    try:
        with Path(source).open("rb") as file:
            return str(source), file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {source!s:.300}: {error.strerror}") from None


def read_records(
    path: str | Path, size: int | None = None, game: str | None = None
) -> list[Record]:
    """Every game of a file, of standard input (`-`), or of a string that is itself a record.

    `size` and `game` are for a move list, which names neither.
    """
    name, data = _load(path)
    with _naming(name):
        return parse_records(data, size, game)


def read_record(
    path: str | Path, size: int | None = None, game: str | None = None, pick: int | None = None
) -> Record:
    """One game of `read_records`: number `pick`, from 1, or else the first with a warning."""
    name, data = _load(path)
    with _naming(name):
        games: list[_Unread] = []
        broken = None
        try:
            games.extend(_unread(data, size, game))
        except InputError as error:
            if not games:
                raise
            broken = f"game {len(games) + 1}: {error}"
        count = len(games) + bool(broken)
        if pick is not None and not 1 <= pick <= len(games):
            raise InputError(broken or f"there is no game {pick}: it holds {count}")
        if pick is None and count > 1:
            log.warning(
                "%s holds %d games, and this is the first: choose another with --pick",
                *(name or "the text", count),
            )
        with _naming(f"game {pick or 1}" * (count > 1)):
            return games[(pick or 1) - 1]()


def read_game(
    path: str | Path, size: int | None = None, game: str | None = None, pick: int | None = None
) -> State:
    """The position at the end of a record's main line."""
    return read_record(path, size, game, pick).final()


def record_suffix(record: Record) -> str:
    return f".{traits(record.start).notation}"


def format_record(
    record: Record, details: bool = False, notes: Mapping[int, Note] | None = None
) -> str:
    """`notes` are by the count of moves played."""
    if record_suffix(record) == ".sgf":
        return sgf.format_sgf(record, notes)
    return htttx.format_htttx(record, details, notes)


def write_record(
    record: Record, path: str | Path, details: bool = False, notes: Mapping[int, Note] | None = None
) -> None:
    """`details` adds names to HTTTX, which the HeXO site's importer then refuses."""
    write_atomically(Path(path), format_record(record, details, notes).encode(errors="replace"))
