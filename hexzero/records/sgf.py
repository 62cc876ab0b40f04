"""Reads Hex SGF in each of its dialects. docs/records.md says how they differ."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import GAMES, Move, new_game
from hexzero.records import little_golem
from hexzero.records.controller import GameController
from hexzero.records.record import Record
from hexzero.records.sgf_syntax import GAME_START, START, read_tree, tree_end
from hexzero.records.text import Reader, Unread, line_at
from hexzero.records.tree import ENDINGS, ROOT, Ending, Node, Tree

COLOURS = "BW"
SETUP = {"AE": None, "AB": 0, "AW": 1}
WRITER = "hexzero:2"
# Our own property, for an ending that SGF has no move for: HZ[time B], HZ[draw].
ENDING = "HZ"
RESULT = re.compile(r"(b|w)(?:lack|hite)?\s*(?:$|\+\s*(\w?))", re.IGNORECASE)

_SWAPS = ("swap", "swap-pieces", "swap-sides")
_TURNS = {"": None, "b": 0, "1": 0, "black": 0, "w": 1, "2": 1, "white": 1}
_REASONS: dict[str, Ending] = {"r": "resign", "t": "time", "f": "forfeit"}
_CLOSE_OR_NEXT = re.compile(rf"(?<=\))|{GAME_START.pattern}", re.IGNORECASE)
_ENDING = re.compile(rf"({'|'.join(ENDINGS.values())})(?: ([BW]))?")
# The words of RU that hexzero reads: a game, the swap rule, and any other option of a board game.
_OPTIONS = {key for game in GAMES.values() if "size" in game.defaults for key in game.defaults}
_RULES = [
    *GAMES,
    "swap",
    "no-swap",
    *(f"{key}=-?[0-9]{{1,9}}" for key in _OPTIONS - {"size", "swap"}),
]
_OUR_RULES = re.compile(rf"(?<![a-z-])(?:{'|'.join(_RULES)})(?![a-z-])", re.IGNORECASE)


def _text(node: Node, name: str) -> str:
    return node.properties.get(name, [""])[0].strip()


def _interpret(node: Node) -> None:
    """Turns the properties that hexzero uses into the node's fields. A refusal changes nothing."""
    held = node.properties
    played = [(side, word) for side in (0, 1) for word in held.get(COLOURS[side], ())]
    if len(played) > 1:
        raise InputError("a node holds more than one move")
    if len(held) > len(played):
        if _text(node, "PL").lower() not in _TURNS:
            raise InputError(f"PL[{_text(node, 'PL')[:20]}] is neither B nor W")
        node.to_move = _TURNS[held.pop("PL", [""])[0].strip().lower()]
        for name, owner in SETUP.items():
            node.setup |= {cell.strip().lower(): owner for cell in held.pop(name, ())}
        node.comment = "\n".join(held.pop("C", ()))
    for side, word in played:
        node.side, node.move = side, word.strip().lower() or "pass"
        del held[COLOURS[side]]
    if ENDING in held and (ending := _ENDING.fullmatch(_text(node, ENDING))):
        node.move, node.side = ending[1], COLOURS.index(ending[2]) if ending[2] else None
        del held[ENDING]


def _swaps_pieces(tree: Tree, swap: Node) -> bool:
    """Several writers say `swap-pieces` and mean sides, so the next move's colour decides."""
    root, node = tree.nodes[ROOT], swap
    while node.children and _text(root, "AP") != WRITER:
        node = tree.nodes[node.children[0]]
        if node.sets_up:  # after which a move's colour says nothing
            break
        if node.move and not node.is_ending:
            return node.side != swap.side
    old_hexgui = re.match(r"hexgui:(0\.[2-9](?!\d)|1\.0\.$)", _text(root, "AP").lower())
    twogtp = "twogtp" in _text(root, "US").lower() and _text(root, "AP") != WRITER
    return swap.move == "swap-pieces" and not old_hexgui and not twogtp


def _start_of(root: Node, swapped: bool) -> State:
    if _text(root, "GM") not in ("", "11"):
        raise InputError(f"GM[{_text(root, 'GM')[:20]}] is not Hex, which is GM[11]")
    size = re.fullmatch(r"([0-9]{1,6})(?:\s*:\s*([0-9]{1,6}))?", _text(root, "SZ") or "11")
    if not size:
        raise InputError(f"SZ[{_text(root, 'SZ')[:20]}] is not a board size")
    if size[2] and int(size[1]) != int(size[2]):
        raise InputError(f"the board is {size[1]}x{size[2]}, and only square boards are supported")
    rules = _OUR_RULES.findall(_text(root, "RU").lower())
    name = next((word for word in rules if word in GAMES), "hex")
    options = {"size": int(size[1])}
    for key, _, value in (word.partition("=") for word in rules if "=" in word):
        if key in GAMES[name].defaults:
            options[key] = type(GAMES[name].defaults[key])(int(value))
    if swapped or "swap" in rules or "no-swap" in rules:
        options["swap"] = swapped or "no-swap" not in rules
    return new_game(name, **options)


def _cell(start: State, word: Move) -> Move:
    """One that is off the board stays as it is written, to be refused when it is played."""
    try:
        return start.canonical(word)
    except ValueError:
        return word


def _tidy(tree: Tree) -> None:
    """The root holds no move, and an empty node that only marks the main line's end goes."""
    root = tree.nodes[ROOT]
    if root.move is not None:
        tree.insert_first(Node(root.move, root.side))
        root.move = root.side = None
    parent = tree.nodes[tree.end].parent
    is_empty = tree.nodes[tree.end] == Node(parent=parent)
    if parent is not None and len(tree.nodes[parent].children) > 1 and is_empty:
        tree.remove(tree.end)


def _take_result(game: GameController, tree: Tree) -> None:
    """RE names the player in PB or PW. The board, or a move that gives up, overrules it."""
    root, record, ending = tree.nodes[ROOT], game.record, None
    result = _text(root, "RE").lower()
    line = [tree.nodes[index] for index in tree.main_line()]
    if won := RESULT.match(result):
        loser = (won[1] == "b") ^ sum(node.move == "swap-sides" for node in line) % 2
        if game.to_move is not None:
            ending = Node(_REASONS.get(won[2], "unknown"), loser)
        elif (record.resigned, record.ending, won[2]) == (loser, "forfeit", "t"):
            next(node for node in reversed(line) if node.is_ending).move = record.ending = "time"
    elif result in ("0", "draw") and game.to_move is not None:
        ending = Node("draw")
    if ending:
        game.take(ending)
        tree.end_at(tree.add(tree.end, ending))
    if result in ("", "0", "draw") or (won and won[2] in (None, "", *_REASONS)):
        root.properties.pop("RE", None)


def parse_sgf(text: str, line: int = 1, golem_root: int | None = None) -> Record:
    """Only the main line is checked against the rules."""
    tree, offsets = (
        little_golem.read_tree(text, line, golem_root) if golem_root else read_tree(text, line)
    )
    root, at, number = tree.nodes[ROOT], ROOT, 0
    try:
        for at in range(tree.end + 1):
            _interpret(tree.nodes[at])
        for index in range(tree.end + 1, len(offsets)):
            with suppress(InputError):
                _interpret(tree.nodes[index])
        swaps = [node for node in tree.nodes.values() if node.move in _SWAPS]
        for node in swaps:
            node.move = "swap" if _swaps_pieces(tree, node) else "swap-sides"
        at = ROOT
        start = _start_of(root, any(node.move == "swap" for node in swaps))
        for node in tree.nodes.values():
            if node.move is not None and node.is_play:
                node.move = _cell(start, node.move)
            if node.setup:
                node.setup = {_cell(start, cell): owner for cell, owner in node.setup.items()}
        game = GameController(start)
        game.record.names = _text(root, "PB"), _text(root, "PW")
        for at in range(tree.end + 1):
            number += tree.nodes[at].move is not None
            game.take(tree.nodes[at])
    except ValueError as error:
        place = f"line {line_at(text, offsets[at], line)}" + f", move {number}" * bool(number)
        raise InputError(f"{place}: {error}") from None
    _tidy(tree)
    _take_result(game, tree)
    for name in ("FF", "GM", "CA", "AP", "SZ", "PB", "PW"):
        root.properties.pop(name, None)
    if not other_rules(root):
        root.properties.pop("RU", None)
    game.record.tree = tree
    return game.record


def other_rules(root: Node) -> str:
    """What RU says, but for the words that hexzero reads."""
    return _OUR_RULES.sub("", _text(root, "RU")).strip()


def games(reader: Reader) -> Iterator[Unread]:
    while reader.seek(START):
        text, start = reader.text, reader.offset
        if root := little_golem.root_end(text, start):
            end = reader.find(_CLOSE_OR_NEXT, root)
            yield reader.take(end, partial(parse_sgf, golem_root=root - start))
        elif closed := tree_end(text, start):
            yield reader.take(closed, parse_sgf)
        else:
            yield reader.take(reader.find(GAME_START, start + 1), parse_sgf)
            if not reader.seek(GAME_START):  # and not a variation of the broken game
                return
