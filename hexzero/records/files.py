"""Reading and writing records, whichever notation they are in."""

import codecs
import re
from pathlib import Path

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import traits
from hexzero.records import htttx, sgf_syntax
from hexzero.records.record import MAX_BYTES, Record
from hexzero.records.sgf import format_sgf, parse_sgf
from hexzero.storage import write_atomically

MAX_PREAMBLE = 1 << 16


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def parse_record(data: str | bytes) -> Record:
    """SGF or HTTTX, told apart by content. Text ahead of the record is skipped."""
    if len(data) > MAX_BYTES:
        raise InputError(f"the record is larger than the limit of {MAX_BYTES >> 20} MB")
    text = _decode(data) if isinstance(data, bytes) else data
    text = re.sub(r"\r\n?", "\n", text).rstrip("\x1a\0")
    tree = sgf_syntax.START.search(text, 0, MAX_PREAMBLE)
    turns = htttx.START.search(text, 0, MAX_PREAMBLE)
    if turns and not (tree and tree.start() < turns.start()):
        return htttx.parse_htttx(text, turns.start())
    if tree:
        return parse_sgf(text, tree.start())
    raise InputError("no game was found: SGF begins with (; and HTTTX with version[1];")


def read_record(path: str | Path) -> Record:
    try:
        with Path(path).open("rb") as file:
            return parse_record(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_game(path: str | Path) -> State:
    """The position at the end of a record's main line."""
    return read_record(path).final()


def record_suffix(record: Record) -> str:
    return f".{traits(record.start).notation}"


def format_record(record: Record, details: bool = False) -> str:
    if record_suffix(record) == ".sgf":
        return format_sgf(record)
    return htttx.format_htttx(record, details)


def write_record(record: Record, path: str | Path, details: bool = False) -> None:
    """`details` adds names to HTTTX, which the HeXO site's importer then refuses."""
    write_atomically(Path(path), format_record(record, details).encode(errors="replace"))
