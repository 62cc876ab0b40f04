"""A file's text, a game at a time, so that a collection of any size takes little memory."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO, TypeAlias

import charset_normalizer

from hexzero.base.errors import InputError
from hexzero.records.record import MAX_BYTES, Record

# Reading is put off, so that one broken game does not keep a collection's others shut.
Unread: TypeAlias = Callable[[], Record]

TOO_LARGE = f"the game is larger than the limit of {MAX_BYTES >> 20} MB"

_CHARSET = re.compile(rb"(?<![A-Z])CA\s*+\[\s*+([\w-]{1,40})\s*+\]", re.IGNORECASE)
_NEXT_TREE = re.compile(rb"(?=\(\s*+;[^;()]{0,500}?(?:CA|FF|GM|SZ)\s*+\[[\w :-]++\])", re.I)
_MARK = re.compile(rb"\A(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?")
# Windows programs give these labels to its larger sets.
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "big5": "cp950"}


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    """Each ends between characters: a byte below "0" is never the first of several."""
    while block := file.read(MAX_BYTES):
        tail = b""
        while len(tail) < 4096 and (pair := file.read(2)):
            tail += pair
            if pair[-1] < ord("0") and b"\r" not in pair:
                break
        yield block + tail


def decoded(file: BinaryIO) -> Iterator[str]:
    """By the byte-order mark, else by each SGF tree's CA, else as UTF-8, else as Latin-1."""
    label, mark = "", None
    for block in _blocks(file):
        mark = _MARK.findall(block[:3])[0] if mark is None else mark
        for later, part in enumerate(_NEXT_TREE.split(block)):
            if (named := _CHARSET.search(part)) or later:
                label = named[1].decode().lower() if named and not mark else ""
            readings = charset_normalizer.from_bytes(
                mark + part,
                cp_isolation=[_WIDER.get(label, label)] if label else ["utf_8", "utf_16", "cp1252"],
                threshold=100,  # a record is mostly punctuation, which passes for a wrong reading
                preemptive_behaviour=False,
            )
            best = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
            yield str(best) if best else part.decode(errors="replace")


def line_at(text: str, offset: int, first: int) -> int:
    return first + text.count("\n", 0, offset)


def _too_large() -> Record:
    raise InputError(TOO_LARGE)


class Reader:
    """`text` holds more than the largest game beyond `offset`, or else the rest of the file."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces: Iterator[str] | None = iter(pieces)
        self.text, self.offset, self.line = "", 0, 1
        self._skip_to(0)

    def _skip_to(self, offset: int) -> None:
        self.line += self.text.count("\n", self.offset, offset)
        self.offset = offset
        if self._pieces is None or len(self.text) - offset > MAX_BYTES:
            return
        held, size = [self.text[offset:]], 0
        for piece in self._pieces:
            held.append(piece.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", ""))
            if (size := size + len(held[-1])) > MAX_BYTES:
                break
        else:
            self._pieces = None
        self.text, self.offset = "".join(held), 0

    def seek(self, pattern: re.Pattern[str]) -> bool:
        """Goes to its next match, if there is one."""
        while not (found := pattern.search(self.text, self.offset)):
            if self._pieces is None:
                return False
            self._skip_to(len(self.text) - MAX_BYTES // 2)
        self._skip_to(found.start())
        return True

    def find(self, pattern: re.Pattern[str], offset: int) -> int:
        """Where it next matches in `text`, or else the end of that."""
        found = pattern.search(self.text, offset)
        return found.start() if found else len(self.text)

    def take(self, end: int, parse: Callable[[str, int], Record]) -> Unread:
        """The game that runs up to `end`. `parse` takes its text and its first line's number."""
        text, line = self.text[self.offset : end], self.line
        self._skip_to(end)
        return _too_large if len(text) > MAX_BYTES else partial(parse, text.rstrip("\x1a\0"), line)
