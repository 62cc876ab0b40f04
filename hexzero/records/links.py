"""HexWorld and trmph links. The moves are in the link itself, so nothing is fetched."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from hexzero.base.errors import InputError
from hexzero.games import describe, new_game
from hexzero.records.move_lists import play_words
from hexzero.records.record import Record
from hexzero.records.text import Reader, Unread

LINK = re.compile(
    r"(?:hexworld\.org/board|trmph\.com/hex/)[^\s#]{0,200}+#([\w,:%]*+)", re.IGNORECASE | re.ASCII
)
_SIZE = re.compile(r"([0-9]{1,6})(?:x([0-9]{1,6}))?(?:[a-z][0-9]*+)*+", re.IGNORECASE)
_TOKEN = re.compile(r"[a-z]++[0-9]++|:[sp]|:[rf][bw]$", re.IGNORECASE)
# A spreadsheet takes the link's comma for the end of a column.
_PARTED = re.compile(r"""[^#]*+#\w++,?+[ \t;"]++,?+"?+[a-z][0-9]""", re.IGNORECASE)
_MOVES_FIRST = re.compile(r"""[a-z][0-9]+(?::[a-z]+)?"?[,;\t]"?[\w:/.]*$""", re.IGNORECASE)
_WORDS = {":s": "swap", ":S": "swap-sides", ":p": "pass", ":P": "pass"}


def _parse(link: str, line: int) -> Record:
    """After the `#` come the size and display options, the moves, and those ahead."""
    if _PARTED.match(link):
        raise InputError(f"line {line}: a comma alone must part the link's size from its moves")
    if ":S" in link and re.search("#.*[A-RT-Z][0-9]", link):
        raise InputError(f"line {line}: the link is in capitals, so :S may mean :s, another swap")
    head, *parts = unquote(link.partition("#")[2]).split(",")
    if not (size := _SIZE.fullmatch(head)):
        raise InputError(f"the link names no board size: {head[:20]!r} follows its #")
    if size[2] and int(size[1]) != int(size[2]):
        raise InputError(f"the board is {size[1]}x{size[2]}, and only square boards are supported")
    moves, offset, words, ending = "".join(parts), 0, [], ""
    while found := _TOKEN.match(moves, offset):
        offset = found.end()
        if found[0] in _WORDS or found[0][0] != ":":
            words.append(_WORDS.get(found[0], found[0].lower()))
        else:
            ending = found[0].lower()
    if rest := moves[offset:]:
        raise InputError(f"move {len(words) + 1} of the link: {rest[:20]!r} is not a move")
    record = play_words(words, int(size[1]))
    if ending:
        record.end("bw".index(ending[2]), "resign" if ending[1] == "r" else "forfeit")
    return record


def _moves_first(link: str, line: int) -> Record:
    raise InputError(f"line {line}: the link's moves must follow it, and not stand before it")


def games(reader: Reader) -> Iterator[Unread]:
    while reader.seek(LINK) and (link := LINK.match(reader.text, reader.offset)):
        before = reader.text[max(0, reader.offset - 40) : reader.offset]
        read = _moves_first if link[1].isalnum() and _MOVES_FIRST.search(before) else _parse
        yield reader.take((_PARTED.match(reader.text, reader.offset) or link).end(), read)


def hexworld_link(record: Record) -> str:
    """Stones that were set up become moves, with passes between them."""
    start = record.start
    if start.game != "hex":
        raise InputError(f"HexWorld shows Hex, not {describe(start)}")
    tokens: list[str] = []
    shown = new_game("hex", **start.options)

    def hand_to(side: int | None) -> None:
        tokens.extend([":p"] * (side == 1 - len(tokens) % 2))

    for state, move in zip(record.positions(), [*record.moves, None], strict=True):
        old, new = shown.stones(), state.stones()
        if not old.items() <= new.items():
            raise InputError("a HexWorld link cannot hold a game in which stones were taken away")
        for cell in (cell for cell in new if cell not in old):
            hand_to(new[cell])
            tokens.append(str(cell))
        hand_to(state.to_move)
        if move is not None:
            tokens.append(":s" if move == "swap" else str(move))
            state.play(move)
        shown = state
    if record.resigned is not None:
        tokens.append(
            f":{'f' if record.ending in ('time', 'forfeit') else 'r'}{'bw'[record.resigned]}"
        )
    return f"https://hexworld.org/board/#{start.options['size']}c1,{''.join(tokens)}"
