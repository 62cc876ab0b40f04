"""Hex SGF in each of its dialects. docs/records.md says how they differ."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import GAMES, Move, new_game, traits
from hexzero.records.controller import GameController
from hexzero.records.record import MAX_STEPS, Ending, Note, Record
from hexzero.records.sgf_syntax import START, Node, escape, line_at, read_tree

_COLOURS = "BW"
_SWAPS = ("swap", "swap-pieces", "swap-sides")
_SETUP = {"AB", "AW", "AE", "PL"}
_ENDINGS: dict[str, Ending] = {"r": "resign", "t": "time", "f": "forfeit"}
_LITTLE_GOLEM = re.compile(r"SO\s*+\[[^\]]{0,40}littlegolem[^\]]{0,200}\]", re.IGNORECASE)
_GOLEM_MOVE = re.compile(r"\s*+;\s*+([BW])\s*+\[\s*+([a-z]{2,7})\s*+\]", re.IGNORECASE)


def _little_golem_nodes(text: str, start: int, source: re.Match[str]) -> tuple[list[Node], int]:
    """The site does not escape names, so its root is scanned, not parsed. It ends with SO."""
    root = text[start : source.end()]

    def last(pattern: str) -> list[str]:
        return re.findall(pattern, root, re.IGNORECASE | re.DOTALL)[-1:] or [""]

    if re.match(r"(?!hex\.)\w+\.", event := last(r"EV\s*\[(.*?)\]")[0], re.IGNORECASE):
        raise InputError(f"this Little Golem record is not of Hex: its event is {event[:30]!r}")
    names = {"PB": last(r"PB\s*\[(.*?)\]\s*PW\s*\["), "PW": last(r"PW\s*\[(.*?)\]\s*SZ\s*\[")}
    facts = {name: last(rf"{name}\s*\[(.*?)\]") for name in ("SZ", "RE")}
    nodes = [Node(start, facts | names)]
    offset = source.end()
    while (found := _GOLEM_MOVE.match(text, offset)) and len(nodes) <= MAX_STEPS:
        move, offset = found[2].lower(), found.end()
        if len(move) == 2:
            move = f"{move[0]}{ord(move[1]) - ord('a') + 1}"
        # The site labels the first player's moves W.
        colour = "B" if found[1].upper() == "W" else "W"
        nodes.append(Node(offset, {colour: ["swap-pieces" if move == "swap" else move]}))
    if not (end := re.compile(r"\s*+\)").match(text, offset)):
        rest = text[offset:].lstrip()
        problem = f"unexpected text {rest[:20]!r}" if rest else "the record is cut short"
        raise InputError(f"line {line_at(text, offset)}, move {len(nodes)}: {problem}")
    return nodes, end.end()


def _move_of(node: Node) -> tuple[int, str] | None:
    played = [(c, v) for c in (0, 1) for v in node.properties.get(_COLOURS[c], [])]
    if len(played) > 1:
        raise InputError("a node holds more than one move")
    return (played[0][0], played[0][1].strip().lower() or "pass") if played else None


def _swaps_pieces(root: Node, colour: int, word: str, later: list[Node]) -> bool:
    """Several writers say `swap-pieces` and mean sides, so the next move's colour decides."""
    for node in later:
        if node.properties.keys() & _SETUP:  # after which a move's colour says nothing
            break
        if (move := _move_of(node)) and move[1] not in ("resign", "forfeit"):
            return move[0] != colour
    old_hexgui = re.match(r"hexgui:(0\.[2-9](?!\d)|1\.0\.$)", root.text("AP").lower())
    return word == "swap-pieces" and not old_hexgui and "twogtp" not in root.text("US").lower()


def _start_of(root: Node, swapped: bool) -> State:
    if root.text("GM") not in ("", "11"):
        raise InputError(f"GM[{root.text('GM')[:20]}] is not Hex, which is GM[11]")
    size = re.fullmatch(r"([0-9]{1,6})(?:\s*:\s*([0-9]{1,6}))?", root.text("SZ") or "11")
    if not size:
        raise InputError(f"SZ[{root.text('SZ')[:20]}] is not a board size")
    if size[2] and int(size[1]) != int(size[2]):
        raise InputError(f"the board is {size[1]}x{size[2]}, and only square boards are supported")
    rules = re.findall("[a-z-]+", root.text("RU").lower())
    name = next((word for word in rules if word in GAMES), "hex")
    options = {"size": int(size[1])}
    if swapped or "swap" in rules or "no-swap" in rules:
        options["swap"] = swapped or "no-swap" not in rules
    return new_game(name, **options)


def _set_up(game: GameController, node: Node) -> None:
    if not node.properties.keys() & _SETUP:
        return
    stones = game.state.stones()
    for name, owner in (("AE", None), ("AB", 0), ("AW", 1)):
        for cell in map(game.state.canonical, node.properties.get(name, [])):
            if owner is None:
                stones.pop(cell, None)
            else:
                stones[cell] = owner
    turns = {"": game.state.to_move or 0, "b": 0, "1": 0, "black": 0, "w": 1, "2": 1, "white": 1}
    if node.text("PL").lower() not in turns:
        raise InputError(f"PL[{node.text('PL')[:20]}] is neither B nor W")
    game.set_position(stones, turns[node.text("PL").lower()])


def _take_result(game: GameController, result: str, sides_swapped: bool) -> None:
    """RE names the player in PB or PW. The board, or a move that gives up, overrules it."""
    record = game.record
    if won := re.match(r"(b|w)(?:lack|hite)?\s*(?:$|\+\s*(\w?))", result):
        loser = (won[1] == "b") ^ sides_swapped
        if game.to_move is not None:
            record.end(int(loser), _ENDINGS.get(won[2], "unknown"))
        elif (record.resigned, record.ending, won[2]) == (loser, "forfeit", "t"):
            record.ending = "time"
    elif result in ("0", "draw") and game.to_move is not None:
        record.end(None, "draw")


def _tree(text: str, start: int) -> tuple[list[Node], int]:
    source = _LITTLE_GOLEM.search(text, start, start + 4096)
    # A Little Golem root has no GM, and its SO is not that of a later tree.
    other = r"GM\s*\[\s*11|\]\s*\)\s*\(\s*;"
    if source and not re.search(other, text[start : source.end()], re.IGNORECASE):
        return _little_golem_nodes(text, start, source)
    return read_tree(text, start)


def games(text: str, start: int) -> Iterator[Callable[[], Record]]:
    """For each tree from `start` on, a function that plays it out."""
    while found := START.search(text, start):
        nodes, start = _tree(text, found.start())
        yield partial(_replay, text, nodes)


def parse_sgf(text: str, start: int) -> Record:
    return _replay(text, _tree(text, start)[0])


def _replay(text: str, nodes: list[Node]) -> Record:
    number, node = 0, nodes[0]
    try:
        moves = []
        for index, node in enumerate(nodes):
            if (move := _move_of(node)) and move[1] in _SWAPS:
                pieces = _swaps_pieces(nodes[0], *move, nodes[index + 1 :])
                move = move[0], "swap" if pieces else "swap-sides"
            moves.append(move)
        node = nodes[0]
        game = GameController(_start_of(node, any(m and m[1] == "swap" for m in moves)))
        game.record.names = node.text("PB"), node.text("PW")
        for node, move in zip(nodes, moves, strict=True):
            number += move is not None
            _set_up(game, node)
            if move is not None:
                game.enter(*move)
    except ValueError as error:
        place = f"line {line_at(text, node.offset)}" + f", move {number}" * bool(number)
        raise InputError(f"{place}: {error}") from None
    sides_swapped = sum(m is not None and m[1] == "swap-sides" for m in moves) % 2 == 1
    _take_result(game, nodes[0].text("RE").lower(), sides_swapped)
    return game.record


def _setup(before: State, after: State) -> str:
    old, new = before.stones(), after.stones()
    changes: dict[str, list[Move]] = {
        "AE": [cell for cell in old if cell not in new],
        "AB": [cell for cell in new if new[cell] == 0 != old.get(cell)],
        "AW": [cell for cell in new if new[cell] == 1 != old.get(cell)],
        "PL": [] if after.to_move is None else [_COLOURS[after.to_move]],
    }
    return ";" + "".join(n + "".join(f"[{v}]" for v in vs) for n, vs in changes.items() if vs)


def _move_node(state: State, move: Move) -> str:
    """Also plays the move."""
    word = "swap-pieces" if move == "swap" else state.canonical(move)
    node = f";{_COLOURS[state.to_move or 0]}[{word}]"
    state.play(move)
    return node


def _variation(state: State, line: Sequence[Move]) -> str:
    state = state.copy()
    return "(" + "".join(_move_node(state, move) for move in line) + ")"


def _result(record: Record) -> str:
    if (winner := record.winner()) is None:
        return "0" * record.over
    known = record.resigned is not None and record.ending != "unknown"
    return f"{_COLOURS[winner]}+{record.ending.title() * known}"


def _root(record: Record) -> str:
    start, swap = record.start, traits(record.start).swap
    rules = [start.game] * (start.game != "hex")
    if swap or (rules and swap is not None):
        rules.append("swap" if swap else "no-swap")
    root = {
        "FF": "4",
        "GM": "11",
        "CA": "UTF-8",
        "AP": "hexzero:1",
        "SZ": str(start.options["size"]),
        "RU": " ".join(rules),
        "PB": record.names[0],
        "PW": record.names[1],
        "RE": _result(record),
    }
    return ";" + "".join(f"{name}[{escape(value)}]" for name, value in root.items() if value)


def format_sgf(record: Record, notes: Mapping[int, Note] | None = None) -> str:
    notes = notes or {}

    def comment(ply: int) -> str:
        return f"C[{escape(notes[ply].comment)}]" if ply in notes else ""

    nodes, variations = [_root(record) + comment(0)], []
    expected = new_game(record.start.game, **record.start.options)
    for ply, state in enumerate(record.positions()):
        if (state.stones(), state.to_move) != (expected.stones(), expected.to_move):
            # Readers tell the kind of a swap by the next move's colour, so a pass must be one.
            passed = record.moves[ply - 1 : ply] == ["swap"] and state.stones() == expected.stones()
            nodes.append(";B[pass]" if passed else _setup(expected, state))
        if ply < len(record.moves):
            branches = ply + 1 in notes and bool(notes[ply + 1].instead)
            if branches:
                variations.append(")" + _variation(state, notes[ply + 1].instead))
            nodes.append("(" * branches + _move_node(state, record.moves[ply]) + comment(ply + 1))
            expected = state
    if record.resigned is not None and record.ending != "unknown":
        word = "resign" if record.ending == "resign" else "forfeit"
        nodes.append(f";{_COLOURS[record.resigned]}[{word}]")
    width = 1 if notes else 10
    lines = ["".join(nodes[i : i + width]) for i in range(1, len(nodes), width)]
    return "(" + "\n".join([nodes[0], *lines, *reversed(variations)]) + ")\n"
