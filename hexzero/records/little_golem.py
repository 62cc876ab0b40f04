"""Little Golem's SGF. It does not escape names, so its root is scanned, not parsed."""

import re

from hexzero.base.errors import InputError
from hexzero.records.record import MAX_STEPS
from hexzero.records.sgf_syntax import GAME_START
from hexzero.records.text import line_at
from hexzero.records.tree import ROOT, Node, Tree

_SOURCE = re.compile(r"SO\s*+\[[^\]]{0,40}littlegolem[^\]]{0,200}\]", re.IGNORECASE)
# Its root has no GM, and ends with an SO that is not that of a later tree.
_OTHER = re.compile(rf"GM\s*\[\s*11|\]\s*\)\s*\(\s*;|{GAME_START.pattern}", re.IGNORECASE)
_NAMES = re.compile(r"PB\s*\[(.*?)\]\s*PW\s*\[(.*?)\]\s*(?=SZ\s*\[)", re.IGNORECASE | re.DOTALL)
_MOVE = re.compile(r"\s*+;\s*+([BW])\s*+\[\s*+([a-z]{2,7})\s*+\]", re.IGNORECASE)


def root_end(text: str, start: int) -> int | None:
    """None if the tree at `start` is not one of the site's."""
    other = _OTHER.search(text, start + 1, start + 4096)
    source = _SOURCE.search(text, start, other.start() if other else start + 4096)
    return source.end() if source else None


def read_tree(text: str, line: int, offset: int) -> tuple[Tree, list[int]]:
    """As `sgf_syntax.read_tree`, with moves as others write them. The root ends at `offset`."""
    tree, offsets = Tree(), [0]
    root = tree.nodes[ROOT].properties
    for name, value in re.findall(r"([A-Za-z]+)\s*\[([^\]]*)\]", _NAMES.sub("", text[:offset])):
        root[name.upper()] = [value]
    if names := _NAMES.search(text, 0, offset):
        root |= {"PB": [names[1]], "PW": [names[2]]}
    if re.match(r"(?!hex\.)\w+\.", event := root.get("EV", [""])[0], re.IGNORECASE):
        raise InputError(f"this Little Golem record is not of Hex: its event is {event[:30]!r}")
    while (found := _MOVE.match(text, offset)) and len(offsets) <= MAX_STEPS:
        move, offset = found[2].lower(), found.end()
        if len(move) == 2:
            move = f"{move[0]}{ord(move[1]) - ord('a') + 1}"
        # The site labels the first player's moves W.
        colour = "B" if found[1].upper() == "W" else "W"
        played = {colour: ["swap-pieces" if move == "swap" else move]}
        tree.end = tree.add(tree.end, Node(properties=played))
        offsets.append(offset)
    if not (rest := text[offset:].lstrip()).startswith(")"):
        problem = f"unexpected text {rest[:20]!r}" if rest else "the record is cut short"
        raise InputError(f"line {line_at(text, offset, line)}, move {len(offsets)}: {problem}")
    return tree, offsets
