"""A game's tree as JSON, with its nodes' ids. docs/records.md gives the layout."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from hexzero.base.errors import DamagedFileError, InputError
from hexzero.games import Move, new_game, reduce_state
from hexzero.records.record import Frame, Record
from hexzero.records.tree import ROOT, Node, Tree

VERSION = 1


class _Format(BaseModel):
    format: Literal["hexzero.tree"]
    format_version: int


class _Node(BaseModel):
    id: int
    parent: int | None = None
    move: Move | None = None
    side: Literal[0, 1] | None = None
    setup: list[tuple[Move, Literal[0, 1] | None]] = []
    to_move: Literal[0, 1] | None = None
    comment: str = ""
    properties: dict[str, list[str]] = {}


class _Stored(_Format):
    game: str
    options: dict[str, bool | int]
    stones: list[tuple[Move, int]]
    to_move: int
    stones_left: int
    names: tuple[str, str]
    frame: Frame
    end: int
    next_id: int
    nodes: list[_Node]  # depth first


def dump(opening: Record, tree: Tree) -> str:
    """`opening` is the game before its first node."""
    game, options, stones, to_move, stones_left = reduce_state(opening.start)[1]
    nodes = []
    for index in tree.walk():
        node = tree.nodes[index]
        fields = {name: getattr(node, name) for name in _Node.model_fields if name != "id"}
        nodes.append(_Node.model_validate(fields | {"id": index, "setup": [*node.setup.items()]}))
    stored = _Stored(
        format="hexzero.tree",
        format_version=VERSION,
        game=game,
        options=options,
        stones=list(stones.items()),
        to_move=to_move,
        stones_left=stones_left,
        names=opening.names,
        frame=opening.frame,
        end=tree.end,
        next_id=tree.next_id,
        nodes=nodes,
    )
    return json.dumps(stored.model_dump(exclude_defaults=True))


def _restored(stored: _Stored) -> tuple[Record, Tree]:
    rules = new_game(stored.game, **stored.options)
    start = rules.with_stones(dict(stored.stones), stored.to_move, stored.stones_left)
    tree = Tree({}, stored.end, stored.next_id)
    for each in stored.nodes:
        is_root = each.parent is None
        if each.id in tree.nodes or each.id >= tree.next_id or is_root != (each.id == ROOT):
            raise ValueError(f"node {each.id} is out of place")
        if each.parent is not None:
            tree.nodes[each.parent].children.append(each.id)
        fields: dict[str, Any] = {**vars(each), "setup": dict(each.setup)}
        del fields["id"]
        tree.nodes[each.id] = Node(**fields)
    if tree.end not in tree.nodes:
        raise ValueError("the main line has no end")
    return Record(start, names=stored.names, frame=stored.frame), tree


def load(text: str | bytes) -> tuple[Record, Tree]:
    try:
        data = json.loads(text)
        if (version := _Format.model_validate(data).format_version) <= VERSION:
            return _restored(_Stored.model_validate(data))
    except (ValueError, KeyError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else repr(error)
        raise DamagedFileError(f"the game tree is damaged: {cause}") from None
    raise InputError(
        f"the game tree has format version {version}, from a newer hexzero; "
        f"this one reads up to version {VERSION}"
    )
