"""Hex SGF in each of its dialects. docs/records.md says how they differ."""

import re

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import GAMES, Move, cell_name, coordinates, new_game
from hexzero.records.controller import GameController
from hexzero.records.record import MAX_STEPS, Record
from hexzero.records.sgf_syntax import Node, escape, line_at, main_line

_COLOURS = "BW"
_SWAPS = ("swap", "swap-pieces", "swap-sides")
_LITTLE_GOLEM = re.compile(r"SO\s*+\[[^\]]{0,40}littlegolem[^\]]{0,200}\]", re.IGNORECASE)
_GOLEM_MOVE = re.compile(r"\s*+;\s*+([BW])\s*+\[\s*+([a-z]{2,7})\s*+\]", re.IGNORECASE)


def _little_golem_nodes(text: str, start: int, source: re.Match[str]) -> list[Node]:
    """The site does not escape names, so its root is scanned, not parsed. It ends with SO."""
    root = text[start : source.end()]

    def last(pattern: str) -> list[str]:
        return re.findall(pattern, root, re.IGNORECASE | re.DOTALL)[-1:] or [""]

    if re.match(r"(?!hex\.)\w+\.", event := last(r"EV\s*\[(.*?)\]")[0], re.IGNORECASE):
        raise InputError(f"this Little Golem record is not of Hex: its event is {event[:30]!r}")
    names = {"PB": last(r"PB\s*\[(.*?)\]\s*PW\s*\["), "PW": last(r"PW\s*\[(.*?)\]\s*SZ\s*\[")}
    nodes = [Node(start, {"SZ": last(r"SZ\s*\[(.*?)\]"), **names})]
    offset = source.end()
    while (found := _GOLEM_MOVE.match(text, offset)) and len(nodes) <= MAX_STEPS:
        move, offset = found[2].lower(), found.end()
        if len(move) == 2:
            move = f"{move[0]}{ord(move[1]) - ord('a') + 1}"
        # The site labels the first player's moves W.
        colour = "B" if found[1].upper() == "W" else "W"
        nodes.append(Node(offset, {colour: ["swap-pieces" if move == "swap" else move]}))
    if not (rest := text[offset:].lstrip()).startswith(")"):
        problem = f"unexpected text {rest[:20]!r}" if rest else "the record is cut short"
        raise InputError(f"line {line_at(text, offset)}, move {len(nodes)}: {problem}")
    return nodes


def _move_of(node: Node) -> tuple[int, str] | None:
    played = [(c, v) for c in (0, 1) for v in node.properties.get(_COLOURS[c], [])]
    if len(played) > 1:
        raise InputError("a node holds more than one move")
    return (played[0][0], played[0][1].strip().lower() or "pass") if played else None


def _swaps_pieces(root: Node, colour: int, word: str, later: list[Node]) -> bool:
    """Several writers say `swap-pieces` and mean sides, so the next move's colour decides."""
    for next_colour, next_move in filter(None, map(_move_of, later)):
        if next_move not in ("resign", "forfeit"):
            return next_colour != colour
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
    name = "quadhex" if "quadhex" in rules else "hex"
    swap = "no-swap" not in rules and ("swap" in rules or GAMES[name].defaults["swap"])
    return new_game(name, size=int(size[1]), swap=bool(swap or swapped))


def _set_up(game: GameController, node: Node) -> None:
    if not node.properties.keys() & {"AB", "AW", "AE", "PL"}:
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


def _play(game: GameController, colour: int, move: str) -> None:
    if move in ("resign", "forfeit"):
        game.record.resigned = colour
    elif move == "pass":
        game.set_position(game.state.stones(), 1 - colour)
    elif move == "swap-sides":
        game.record.names = game.record.names[1], game.record.names[0]
        game.set_position(game.state.stones(), colour)
    else:
        game.place(colour, move)


def parse_sgf(text: str, start: int) -> Record:
    source = _LITTLE_GOLEM.search(text, start, start + 4096)
    if source and not re.search(r"GM\s*\[\s*11", text[start : source.end()], re.IGNORECASE):
        nodes = _little_golem_nodes(text, start, source)
    else:
        nodes = main_line(text, start)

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
                _play(game, *move)
    except ValueError as error:
        place = f"line {line_at(text, node.offset)}" + f", move {number}" * bool(number)
        raise InputError(f"{place}: {error}") from None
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


def format_sgf(record: Record) -> str:
    start = record.start
    rules = [start.game] * (start.game != "hex")
    if rules or start.options["swap"]:
        rules.append("swap" if start.options["swap"] else "no-swap")
    winner = record.winner()
    root = {
        "FF": "4",
        "GM": "11",
        "CA": "UTF-8",
        "AP": "hexzero:1",
        "SZ": str(start.options["size"]),
        "RU": " ".join(rules),
        "PB": record.names[0],
        "PW": record.names[1],
        "RE": "" if winner is None else f"{_COLOURS[winner]}+",
    }
    nodes = [";" + "".join(f"{name}[{escape(value)}]" for name, value in root.items() if value)]
    expected = new_game(start.game, **start.options)
    for state, move in zip(record.positions(), [*record.moves, None], strict=True):
        if (state.stones(), state.to_move) != (expected.stones(), expected.to_move):
            nodes.append(_setup(expected, state))
        if move is not None:
            word = "swap-pieces" if move == "swap" else cell_name(*coordinates(move))
            nodes.append(f";{_COLOURS[state.to_move or 0]}[{word}]")
            expected = state
            expected.play(move)
    if record.resigned is not None:
        nodes.append(f";{_COLOURS[record.resigned]}[resign]")
    lines = ["".join(nodes[i : i + 10]) for i in range(1, len(nodes), 10)]
    return "(" + "\n".join([nodes[0], *lines]) + ")\n"
