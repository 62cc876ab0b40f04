"""Reads HTTTX, the HeXO community's notation, in versions 1 and 2."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import UNLIMITED_MOVES, Move, new_game
from hexzero.records.record import MAX_NESTING, MAX_NODES, MAX_STEPS, Record, other_frame
from hexzero.records.text import Reader, Unread, line_at
from hexzero.records.tree import ROOT, Ending, Node, Tree

_ITEM = r"\b([a-z]{2,30}+)\s*+\[([^\[\]]*+(?:\[[^\]]{0,2000}+)?+)\]\s*+"
_TURN = r"([0-9]{1,9})\s*+\."
_HEADER = re.compile(rf"(?:{_ITEM}){{1,60}}+;", re.IGNORECASE)
START = re.compile(rf"{_HEADER.pattern}|\b{_TURN}\s*+\[\s*+[-+0-9]", re.IGNORECASE)
_CELL = r"\[\s*+([+-]?[0-9]{1,12})\s*+,\s*+([+-]?[0-9]{1,12})\s*+\]"
_SIDE = rf"\s*+([xo])((?:\s*+{_CELL})*+)\s*+"
_SETUP = re.compile(rf"{_SIDE}:{_SIDE};", re.IGNORECASE)
_TOKEN = re.compile(rf"\s*+(?:{_TURN}|{_CELL}|([;()]|!++|\{{[^{{}}]*+\}}|<[^<>]*+>|\[\s*+/\s*+\]))")
ENDINGS: dict[str, Ending] = {
    "resign": "resign",
    "surrender": "resign",
    "time": "time",
    "timeout": "time",
    "forfeit": "forfeit",
    "disconnect": "forfeit",
}


class Extras(BaseModel):
    """What the notation has no place for. Stones are counted as they stand in the text, from 1."""

    names: tuple[str, str] | None = None
    comments: dict[int, str] = {}
    # Those of side lines: the stone, its place among that stone's children, how, and who loses.
    endings: list[tuple[int, int, Ending, Literal[0, 1] | None]] = []


def standard_start() -> State:
    return new_game("hexo", max_moves=UNLIMITED_MOVES)


def _start_of(header: dict[str, str]) -> State:
    if (version := header.pop("version", "1")) not in ("1", "2"):
        raise InputError(f"HTTTX version {version[:20]!r} is not supported, only 1 and 2")
    if (rules := header.pop("hexzerorules", None)) is None:
        return standard_start()
    if not re.fullmatch(r"[0-9]{1,9}(\s+[0-9]{1,9}){2}", rules):
        raise InputError("hexzerorules must hold the win length, the radius and the move limit")
    length, radius, limit = map(int, rules.split())
    return new_game("hexo", win_length=length, placement_radius=radius, max_moves=limit)


def _set_up(state: State, found: re.Match[str]) -> State:
    sides = [(found[i].lower(), found[i + 1]) for i in (1, 5)]
    if sides[0][0] == sides[1][0]:
        raise InputError("the setup names one side twice")
    cells = [
        (other_frame((int(q), int(r))), "xo".index(side))
        for side, listed in sides
        for q, r in re.findall(_CELL, listed)
    ]
    stones: dict[Move, int] = dict(cells)
    if len(stones) < len(cells):
        raise InputError("the setup has two stones on one cell")
    return state.with_stones(stones, "xo".index(sides[0][0]))


@dataclass
class _Line:
    """How far the main line, or a variation, has been read."""

    turn: int = 0
    before: int = ROOT  # the node ahead of that turn
    last: int = ROOT
    placed: int = 2  # of that turn's stones
    is_open: bool = False
    is_padded: bool = False
    is_its_own: bool = True  # whether `last` is this line's, or one that it shares
    properties: dict[str, list[str]] = field(default_factory=dict)  # where a mark belongs


class _Turns:
    """Builds the tree, a node for each stone. Only the main line is checked against the rules."""

    def __init__(self, record: Record) -> None:
        self.record, self.state, self.tree = record, record.start.copy(), Tree()
        self.lines, self.stones = [_Line()], [ROOT]
        self._first_stones: dict[tuple[int, Move | None], int] = {}

    def begin(self, number: int) -> None:
        line = self.lines[-1]
        if line.placed < 2:
            raise InputError("only the last turn may have fewer than two stones")
        line.turn, line.before, line.placed, line.is_open = line.turn + 1, line.last, 0, True
        line.properties = {} if len(self.stones) > 1 else line.properties
        if number != line.turn and len(self.lines) == 1:
            raise InputError(f"it is numbered {number}")

    def place(self, q: int, r: int) -> None:
        line, on_main_line = self.lines[-1], len(self.lines) == 1
        if not line.is_open or line.placed == 2:
            raise InputError(f"[{q},{r}] is a third stone, or lacks a turn number")
        line.placed += 1
        if on_main_line and self.state.winner is not None and line.placed == 2:
            return  # the bot API pads a turn that wins with its first stone
        if len(self.stones) > MAX_NODES or (on_main_line and len(self.record.moves) >= MAX_STEPS):
            raise InputError(f"the game has more than {MAX_STEPS} stones, or {MAX_NODES} in all")
        if line.placed == 2 and not on_main_line:
            self._share_first_stone(line)
        line.properties = {} if line.placed == 2 else line.properties
        side = ((self.record.start.to_move or 0) + line.turn - 1) % 2
        node = Node(cell := other_frame((q, r)), side, properties=line.properties)
        siblings = self.tree.nodes[line.last].children
        line.last = self.tree.add(line.last, node)
        if line.is_its_own:  # and so it comes ahead of any variation that has been read
            siblings.insert(0, siblings.pop())
        line.is_its_own = True
        self.stones.append(line.last)
        if line.placed == 1:
            self._first_stones.setdefault((line.before, cell), line.last)
        if on_main_line:
            self._play(cell)

    def _share_first_stone(self, line: _Line) -> None:
        """A variation of a turn's second stone repeats the first."""
        node = self.tree.nodes[line.last]
        twin = self._first_stones[line.before, node.move]
        if twin != line.last and node.properties in ({}, self.tree.nodes[twin].properties):
            self.tree.remove(line.last)
            line.last = self.stones[-1] = twin
            line.is_its_own = False

    def _play(self, cell: Move) -> None:
        try:
            self.state.play(cell)
        except ValueError as error:
            written, reason = other_frame(cell), str(error).rpartition(": ")[2]
            raise InputError("illegal move [{},{}]: {}".format(*written, reason)) from None
        self.record.moves.append(cell)
        self.tree.end = self.lines[0].last

    def mark(self, text: str) -> None:
        line = self.lines[-1]
        if text == "(":
            self.lines.append(_Line(line.turn - 1, last=line.before, is_its_own=False))
        elif text == ")":
            self.lines.pop()
        elif text == ";":
            line.is_open = False
        elif text[0] == "[":
            line.is_padded = True
        elif text[0] == "{":
            for part in text[1:-1].split(":"):
                name = "clock" if part.strip().startswith("@") else "evaluation"
                line.properties.setdefault(name, []).append(part.strip())
        else:
            name, value = ("marks", text[1:-1]) if text[0] == "<" else ("threats", text)
            line.properties.setdefault(name, []).append(value)
        if not 0 < len(self.lines) <= MAX_NESTING:
            raise InputError(f"a ) is unmatched, or nesting is over {MAX_NESTING} deep")

    def finish(self) -> None:
        """Lines that go on from the main line's end are written after its last turn, repeated."""
        tree, line = self.tree, self.lines[0]
        if len(self.lines) > 1 or (line.placed == 0 and not line.is_padded):
            raise InputError("the record is cut short")
        end = tree.nodes[tree.end]
        for index in [] if end.parent is None else tree.nodes[end.parent].children[1:]:
            twin = tree.nodes[index]
            if twin.move == end.move and twin.children and twin.properties in ({}, end.properties):
                end.children, twin.children = end.children + twin.children, []
                for child in end.children:
                    tree.nodes[child].parent = tree.end
                tree.remove(index)
                self.stones = [tree.end if each == index else each for each in self.stones]
                return


def _take_result(turns: _Turns, header: dict[str, str]) -> None:
    """The board overrules the header, and a claim of a line that is not there is not believed."""
    record, state = turns.record, turns.state
    reason = header.get("endreason", "").lower()
    loser = {"cross": 1, "circle": 0}.get(header.get("winner", "").lower())
    if state.winner is None and reason != "win":
        if loser is not None and reason != "draw":
            record.end(loser, ENDINGS.get(reason, "unknown"))
        elif reason == "draw" and not state.is_terminal:
            record.end(None, "draw")
    if record.stopped:
        turns.tree.end_at(turns.tree.add(turns.tree.end, Node(record.ending, record.resigned)))
    if record.stopped or state.is_terminal:
        header.pop("winner", None)
        if reason in (*ENDINGS, "win", "draw"):
            del header["endreason"]


def _take_extras(turns: _Turns, text: str) -> None:
    nodes = turns.tree.nodes
    try:
        extras = Extras.model_validate(json.loads(unquote(text)))
        turns.record.names = extras.names or turns.record.names
        for stone, comment in extras.comments.items():
            nodes[turns.stones[stone]].comment = comment
        for stone, place, ending, loser in extras.endings:
            turns.tree.add(turns.stones[stone], Node(ending, loser))
            children = nodes[turns.stones[stone]].children
            children.insert(place, children.pop())
    except (ValueError, IndexError, RecursionError):
        raise InputError("hexzeroextras does not fit the game: take it out of the header") from None


def parse_htttx(text: str, line: int = 1) -> Record:
    offset, turns = 0, None
    try:
        header: dict[str, str] = {}
        if found := _HEADER.match(text):
            header = {k.lower(): v.strip() for k, v in re.findall(_ITEM, found[0], re.IGNORECASE)}
            offset = found.end()
        start = _start_of(header)
        if found := _SETUP.match(text, offset):
            start, offset = _set_up(start, found), found.end()
        names = header.pop("playercross", ""), header.pop("playercircle", "")
        record = Record(start, names=names, frame="htttx")
        if header.pop("hexzeroframe", "").lower() == "engine":
            record.frame = "engine"
        turns = _Turns(record)
        while token := _TOKEN.match(text, offset):
            number, q, r, mark = token.groups()
            offset = token.end()
            if number:
                turns.begin(int(number))
            elif q:
                turns.place(int(q), int(r))
            else:
                turns.mark(mark)
        if rest := text[offset:].lstrip():
            offset = len(text) - len(rest)
            raise InputError(f"unexpected text {rest[:20]!r}")
        turns.finish()
    except ValueError as error:
        turn = turns.lines[-1].turn if turns and turns.lines else 0
        place = f"line {line_at(text, offset, line)}" + f", turn {turn}" * (turn > 0)
        raise InputError(f"{place}: {error}") from None
    _take_result(turns, header)
    if "hexzeroextras" in header:
        _take_extras(turns, header.pop("hexzeroextras"))
    turns.tree.nodes[ROOT].properties = {key: [value] for key, value in header.items()}
    record.tree = turns.tree
    return record


def games(reader: Reader) -> Iterator[Unread]:
    """A header begins the next game."""
    more = True
    while more:
        header = _HEADER.match(reader.text, reader.offset)
        end = reader.find(_HEADER, header.end() if header else reader.offset)
        yield reader.take(end, parse_htttx)
        more = reader.seek(_HEADER)
