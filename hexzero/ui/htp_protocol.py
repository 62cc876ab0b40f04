"""HTP's framing. Lines are read on a thread of their own, so that they can stop a search."""

import queue
import re
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TextIO

from hexzero.base.errors import InputError

_WORD = re.compile(r'"([^"]*)"|([^\s"#]+)|#.*')
_READ_AHEAD = 1000  # commands


@dataclass
class Request:
    """A command, and the way to answer it."""

    number: str
    words: list[str]
    out: TextIO
    # `# interrupt` sets both. Any later line, or the end of the input, sets `followed`.
    interrupted: threading.Event = field(default_factory=threading.Event)
    followed: threading.Event = field(default_factory=threading.Event)
    _streaming: bool = False

    def _write(self, text: str) -> None:
        self.out.write(text)
        self.out.flush()

    def announce(self, block: str) -> None:
        """A block of its own ahead of the reply, as HexGui takes live updates."""
        self._write(f"{block}\n\n")

    def stream(self, line: str = "") -> None:
        """Begins a successful reply if need be, and adds any line to it."""
        head, self._streaming = f"={self.number}\n" * (not self._streaming), True
        self._write(head + f"{line}\n" * bool(line))

    def reply(self, text: str, failed: bool = False) -> None:
        self._write("\n" if self._streaming else f"{'=?'[failed]}{self.number} {text}\n\n")


def _read(
    lines: Iterable[str], out: TextIO, inbox: queue.Queue[Request | Exception | None]
) -> None:
    last, end = Request("", [], out), None
    try:
        for line in lines:
            last.followed.set()
            if re.fullmatch(r"\s*#\s*interrupt\s*", line):
                last.interrupted.set()
            found = _WORD.finditer(line.lstrip("\ufeff"))
            if words := [word[word.lastindex] for word in found if word.lastindex]:
                number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
                inbox.put(last := Request(number, words, out))
                if words == ["quit"]:
                    break
    except Exception as error:
        end = error
    last.followed.set()
    inbox.put(end)


def requests(lines: Iterable[str], out: TextIO) -> Iterator[Request]:
    """Until `quit` or the end of the lines."""
    inbox: queue.Queue[Request | Exception | None] = queue.Queue(_READ_AHEAD)
    threading.Thread(target=_read, args=(lines, out, inbox), daemon=True).start()
    while (item := inbox.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item


def parse_colour(word: str) -> int:
    if word.lower() not in ("b", "black", "w", "white"):
        raise InputError(f"{word[:20]!r} is not a colour")
    return int(word.lower().startswith("w"))


def parse_number(word: str) -> float:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?", word):
        raise InputError(f"{word[:20]!r} is not a number from 0 to 999999")
    return float(word)
