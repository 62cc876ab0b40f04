"""Writes a tree as HTTTX, and a main line as the HeXO site imports it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, new_game
from hexzero.records.game_tree import GameTree
from hexzero.records.htttx import standard_start
from hexzero.records.record import Record, other_frame
from hexzero.records.tree import ROOT, Node

_SIDES = "cross", "circle"

# A turn's stones, each with whether this is the first time that it is written.
_Turn = list[tuple[int, bool]]


def _cells(moves: Iterable[Move]) -> str:
    return "".join("[{},{}]".format(*other_frame(move)) for move in moves)


def _is_set_up(start: State) -> bool:
    return start.key != new_game("hexo", **start.options).key


def _has_other_rules(record: Record) -> bool:
    """The move limit only counts if it ended the game."""
    rules, standard = ([*s.options.values()][:2] for s in (record.start, standard_start()))
    return rules != standard or ((end := record.final()).is_terminal and end.winner is None)


def _from_a_whole_turn(tree: GameTree) -> None:
    """A setup cannot be in mid-turn, so one of the mover's stones becomes that turn's first."""
    start, side = tree.start, tree.start.to_move or 0
    stones = start.stones()
    for cell in reversed([cell for cell in stones if stones[cell] == side]):
        with suppress(ValueError):
            before = start.with_stones({c: s for c, s in stones.items() if c != cell}, side, 2)
            before.copy().play(cell)
            tree.start = before
            tree.insert_first(Node(cell, side))
            return
    raise InputError(
        "HTTTX cannot hold this position: it was set up in the middle of a turn, and none of the "
        "mover's stones could have been that turn's first"
    )


def _stone(node: Node, is_new: bool) -> str:
    held = node.properties if is_new else {}
    braces = ":".join([*held.get("clock", ()), *held.get("evaluation", ())])
    marks = "".join(f"<{mark}>" for mark in held.get("marks", ()))
    threats = "".join(held.get("threats", ()))
    return _cells([node.move or ""]) + f"{{{braces}}}" * bool(braces) + marks + threats


class _Body:
    """The turns. Variations replace a whole turn, so one that differs in its second stone repeats
    the first, and lines that go on from the main line's end repeat its last turn."""

    def __init__(self, tree: GameTree) -> None:
        self.nodes, end = tree.nodes, tree.nodes[tree.end]
        self.end = end.parent or ROOT if end.is_ending else tree.end
        self.numbers, self._written = {ROOT: 0}, 0  # where each node first stands in the text

    def _stones_after(self, index: int) -> list[int]:
        return [child for child in self.nodes[index].children if self.nodes[child].is_play]

    def _turns_after(self, index: int) -> Iterator[tuple[_Turn, bool]]:
        """Each with whether its line goes on."""
        if index == self.end == ROOT and self._stones_after(ROOT):
            yield [], False
        for first in self._stones_after(index):
            seconds = self._stones_after(first)
            if is_shown := first == self.end or not seconds:
                yield [(first, True)], False
            for second in seconds:
                yield [(first, not is_shown), (second, True)], second != self.end
                is_shown = True
                if second == self.end and self._stones_after(second):
                    yield [(first, False), (second, False)], True

    def text(self, padded: bool) -> str:
        parts: list[str] = []
        # Text, or else a turn's number, its stones, whether its line goes on, and its variations.
        waiting: list[str | tuple[int, _Turn, bool, list[tuple[_Turn, bool]], str]] = []

        def go_on(index: int, number: int, gap: str) -> None:
            if turns := list(self._turns_after(index)):
                waiting.append((number, *turns[0], turns[1:], gap))
                waiting.append(gap)

        go_on(ROOT, 1, "\n")
        while waiting:
            if isinstance(item := waiting.pop(), str):
                parts.append(item)
                continue
            number, stones, goes_on, others, gap = item
            parts.append(f"{number}. ")
            for index, is_new in stones:
                parts.append(_stone(self.nodes[index], is_new))
                self._written += 1
                self.numbers.setdefault(index, self._written)
            parts.append("[/]" * (2 - len(stones)) * padded)
            if goes_on:
                go_on(stones[-1][0], number + 1, gap)
            waiting.append(";")
            for other in reversed(others):
                waiting += [")", (number, *other, [], " "), " ("]
        return "".join(parts)


def _plain(value: str) -> str:
    """The notation has no escapes."""
    return value.translate(str.maketrans("[]\r", "() ")).strip()


def _extras(tree: GameTree, numbers: dict[int, int]) -> str:
    """As `htttx.Extras` reads them."""
    comments: dict[int, str] = {}
    endings = []
    for index, number in numbers.items():
        node = tree.nodes[index].copy()
        for place, child in enumerate(node.children):
            if (ending := tree.nodes[child]).is_ending:
                node.add_comment(ending.comment)
                endings += [(number, place, ending.move, ending.side)] * (child != tree.end)
        if node.comment:
            comments[number] = node.comment
    names = tree.names if tree.names != tuple(map(_plain, tree.names)) else None
    extras: dict[str, Any] = {"names": names, "comments": comments, "endings": endings}
    text = json.dumps({k: v for k, v in extras.items() if v}, ensure_ascii=False)
    return re.sub(r"[\[\]%]", lambda found: f"%{ord(found[0]):X}", text) * (text != "{}")


def _result(record: Record) -> dict[str, str]:
    if (winner := record.winner()) is None:
        return {"endreason": "draw", "winner": ""} if record.over else {}
    if record.stopped and record.ending == "unknown":
        return {"winner": _SIDES[winner]}
    return {"endreason": record.ending if record.stopped else "win", "winner": _SIDES[winner]}


def format_htttx(record: Record) -> str:
    """In version 1, unless the game needs version 2."""
    tree = GameTree(record)
    others = (node for index, node in tree.nodes.items() if index != ROOT)
    if record.edits or not all((n.is_play or n.is_ending) and not n.sets_up for n in others):
        raise InputError("HTTTX cannot hold a position that was set up during a game")
    if tree.start.stones_left != 2 and not tree.start.is_terminal:
        _from_a_whole_turn(tree)
    stones = [node for node in tree.nodes.values() if node.is_play]
    branches = len(stones) > sum(tree.nodes[index].is_play for index in tree.main_line())
    set_up = _is_set_up(tree.start)
    is_2 = set_up or branches or any(node.properties.keys() - {"threats"} for node in stones)
    text = (body := _Body(tree)).text(padded=is_2)
    if set_up:
        first, held = tree.start.to_move or 0, tree.start.stones()
        sides = (f"{'xo'[s]} {_cells(c for c in held if held[c] == s)}" for s in (first, 1 - first))
        text = f"\n{' : '.join(sides)};{text}"
    rules = " ".join(map(str, tree.start.options.values()))
    header = {"version": "2" if is_2 else "1", "hexzerorules": rules * _has_other_rules(record)}
    header |= {f"player{s}": _plain(name) for s, name in zip(_SIDES, tree.names, strict=True)}
    kept = {key: " ".join(values) for key, values in tree.nodes[ROOT].properties.items()}
    if record.ending == "unknown" and kept.get("endreason", "").lower() in ("win", "draw"):
        del kept["endreason"]
    header |= {key: value.replace("]", ")") for key, value in kept.items()} | _result(record)
    header["hexzeroframe"] = "engine" * (tree.frame == "engine")
    header["hexzeroextras"] = _extras(tree, body.numbers)
    return "".join(f"{key}[{value}]" for key, value in header.items() if value) + f";{text}\n"


def format_for_site(record: Record) -> str:
    """The main line under a bare header, which is all that the site's importer takes."""
    if record.edits or _is_set_up(record.start):
        raise InputError("the HeXO site cannot import a position that was set up")
    if [*record.start.options.values()][:2] != [*standard_start().options.values()][:2]:
        raise InputError("the HeXO site only imports games under its own rules")
    if not record.moves:
        raise InputError("the HeXO site cannot import a game with no turns")
    pairs = (record.moves[i : i + 2] for i in range(0, len(record.moves), 2))
    return "version[1];\n" + "".join(f"{n}. {_cells(two)};\n" for n, two in enumerate(pairs, 1))
