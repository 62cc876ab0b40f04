"""HTTTX, the HeXO community's notation: version 1, and the main line of version 2."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import UNLIMITED_MOVES, Move, new_game
from hexzero.records.record import MAX_NESTING, MAX_STEPS, Ending, Note, Record
from hexzero.records.record import other_frame as other_frame
from hexzero.records.sgf_syntax import line_at

_ITEM = r"\b([a-z]{2,30}+)\s*+\[([^\]]{0,2000}+)\]\s*+"
_TURN = r"([0-9]{1,9})\s*+\."
_HEADER = re.compile(rf"(?:{_ITEM}){{1,40}}+;", re.IGNORECASE)
START = re.compile(rf"{_HEADER.pattern}|\b{_TURN}\s*+\[\s*+[-+0-9]", re.IGNORECASE)
_CELL = r"\[\s*+([+-]?[0-9]{1,12})\s*+,\s*+([+-]?[0-9]{1,12})\s*+\]"
_SIDE = rf"\s*+([xo])((?:\s*+{_CELL})*+)\s*+"
_SETUP = re.compile(rf"{_SIDE}:{_SIDE};", re.IGNORECASE)
# Threat marks, clocks, evaluations, display marks and the missing stone are skipped.
_TOKEN = re.compile(rf"\s*+(?:{_TURN}|{_CELL}|([;()])|!++|\{{[^{{}}]*+\}}|<[^<>]*+>|\[\s*+/\s*+\])")
_ENDINGS: dict[str, Ending] = {
    "resign": "resign",
    "surrender": "resign",
    "time": "time",
    "timeout": "time",
    "forfeit": "forfeit",
    "disconnect": "forfeit",
}


def _start_of(header: dict[str, str]) -> State:
    if header.get("version", "1") not in ("1", "2"):
        raise InputError(f"HTTTX version {header['version'][:20]!r} is not supported, only 1 and 2")
    if "hexzerorules" not in header:
        return new_game("hexo", max_moves=UNLIMITED_MOVES)
    if not re.fullmatch(r"[0-9]{1,9}(\s+[0-9]{1,9}){2}", header["hexzerorules"]):
        raise InputError("hexzerorules must hold the win length, the radius and the move limit")
    length, radius, limit = map(int, header["hexzerorules"].split())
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


def _take_result(record: Record, header: dict[str, str], state: State) -> None:
    """The board overrules the header, and a claim of a line that is not there is not believed."""
    reason = header.get("endreason", "").lower()
    loser = {"cross": 1, "circle": 0}.get(header.get("winner", "").lower())
    if state.winner is not None or reason == "win":
        return
    if loser is not None and reason != "draw":
        record.end(loser, _ENDINGS.get(reason, "unknown"))
    elif reason == "draw" and not state.is_terminal:
        record.end(None, "draw")


def games(text: str, start: int) -> Iterator[Callable[[], Record]]:
    """For each game from `start` on, a function that reads it. A header begins the next one."""
    for header in _HEADER.finditer(text, start):
        if header.start() > start:
            yield partial(parse_htttx, text, start, header.start())
            start = header.start()
    yield partial(parse_htttx, text, start)


def parse_htttx(text: str, offset: int, end: int | None = None) -> Record:
    turn, end = 0, len(text) if end is None else end
    try:
        header: dict[str, str] = {}
        if found := _HEADER.match(text, offset):
            header = {k.lower(): v.strip() for k, v in re.findall(_ITEM, found[0], re.IGNORECASE)}
            offset = found.end()
        state = _start_of(header)
        if found := _SETUP.match(text, offset):
            state, offset = _set_up(state, found), found.end()
        names = header.get("playercross", ""), header.get("playercircle", "")
        record = Record(state.copy(), names=names, frame="htttx")
        depth, placed, is_open = 0, 2, False
        while token := _TOKEN.match(text, offset, end):
            number, q, r, mark = token.groups()
            offset = token.end()
            if mark in ("(", ")"):
                depth += 1 if mark == "(" else -1
                if not 0 <= depth <= MAX_NESTING:
                    raise InputError(f"a ) is unmatched, or nesting is over {MAX_NESTING} deep")
            elif depth:
                continue
            elif number:
                if placed < 2:
                    raise InputError("only the last turn may have fewer than two stones")
                turn, placed, is_open = turn + 1, 0, True
                if int(number) != turn:
                    raise InputError(f"it is numbered {number}")
            elif q:
                if not is_open or placed == 2:
                    raise InputError(f"[{q},{r}] is a third stone, or lacks a turn number")
                placed += 1
                # The bot API pads a turn that wins with its first stone.
                if not (state.winner is not None and placed == 2):
                    _play(record, state, int(q), int(r))
            elif mark:
                is_open = False
        if rest := text[offset:end].lstrip():
            offset = end - len(rest)
            raise InputError(f"unexpected text {rest[:20]!r}")
        if depth or placed == 0:
            raise InputError("the record is cut short")
    except ValueError as error:
        place = f"line {line_at(text, offset)}" + f", turn {turn}" * bool(turn)
        raise InputError(f"{place}: {error}") from None
    _take_result(record, header, state)
    return record


def _play(record: Record, state: State, q: int, r: int) -> None:
    if len(record.moves) >= MAX_STEPS:
        raise InputError(f"the game has more than {MAX_STEPS} stones")
    try:
        state.play(other_frame((q, r)))
    except ValueError as error:
        raise InputError(f"illegal move [{q},{r}]: {str(error).rpartition(': ')[2]}") from None
    record.moves.append(other_frame((q, r)))


def _cells(moves: Sequence[Move]) -> str:
    return "".join("[{},{}]".format(*other_frame(move)) for move in moves)


def _variation(turn: int, line: Sequence[Move]) -> str:
    pairs = (line[i : i + 2] for i in range(0, len(line), 2))
    turns = (f"{n}. {_cells(two)}{'[/]' * (len(two) == 1)};" for n, two in enumerate(pairs, turn))
    return f" ({' '.join(turns)})"


def _turn(moves: list[Move], first: int, notes: Mapping[int, Note], padded: bool) -> str:
    plies, number = range(first, min(first + 2, len(moves))), first // 2 + 1
    text, variations = f"{number}. ", ""
    for ply in plies:
        text += _cells([moves[ply]])
        if note := notes.get(ply + 1):
            text += f"{{%{round(100 * note.value)}}}"
            if note.instead:
                variations += _variation(number, [*moves[first:ply], *note.instead])
    return text + "[/]" * (padded and len(plies) == 1) + variations


def format_htttx(
    record: Record, details: bool = False, notes: Mapping[int, Note] | None = None
) -> str:
    """The header is bare, as the site's importer demands, unless the game needs more.

    `details` adds names. A set-up start and `notes` need version 2, which has no comments.
    """
    start, final = record.start, record.final()
    if record.edits or start.stones_left != 2:
        raise InputError("HTTTX cannot hold a position that was set up during a game or a turn")
    set_up = start.key != new_game("hexo", **start.options).key
    header = {"version": "2" if set_up or notes else "1"}
    rules = list(start.options.values())
    if rules[:2] != list(_start_of({}).options.values())[:2] or (
        final.is_terminal and final.winner is None
    ):
        header["hexzerorules"] = " ".join(map(str, rules))
    if details:
        # The notation has no escapes.
        cross, circle = (name.translate(str.maketrans("[]", "()"))[:2000] for name in record.names)
        header |= {"playercross": cross, "playercircle": circle}
    if record.stopped:
        header["endreason"] = "" if record.ending == "unknown" else record.ending
        header["winner"] = "" if record.resigned is None else ("circle", "cross")[record.resigned]
    lines = ["".join(f"{key}[{value}]" for key, value in header.items() if value)]
    if set_up:
        first, stones = start.to_move or 0, start.stones()
        held = [(s, [cell for cell in stones if stones[cell] == s]) for s in (first, 1 - first)]
        lines.append(" : ".join(f"{'xo'[side]} {_cells(cells)}" for side, cells in held))
    for i in range(0, len(record.moves), 2):
        lines.append(_turn(record.moves, i, notes or {}, padded=header["version"] == "2"))
    return "".join(f"{line};\n" for line in lines)
