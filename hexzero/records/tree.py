"""The shape of a game's tree. Nodes name each other by id, so that nothing recurses."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from hexzero.games import Move

# How a game ended away from the board. "unknown" is a winner with no reason given.
Ending = Literal["resign", "time", "forfeit", "unknown", "draw"]
ENDINGS: dict[Move | None, Ending] = {ending: ending for ending in get_args(Ending)}
SKIPS = ("pass", "swap-sides")

ROOT = 0


@dataclass(slots=True)
class Node:
    """One step of a line: any setup, and then any move."""

    move: Move | None = None  # a cell or "swap", one of SKIPS, or an Ending
    side: int | None = None  # who moves, or who loses by an ending
    setup: dict[Move, int | None] = field(default_factory=dict)  # None clears a cell
    to_move: int | None = None  # after the setup
    comment: str = ""
    properties: dict[str, list[str]] = field(default_factory=dict)  # those that hexzero only keeps
    parent: int | None = None
    children: list[int] = field(default_factory=list)  # the first goes on with this node's line

    @property
    def is_ending(self) -> bool:
        return self.move in ENDINGS

    @property
    def is_play(self) -> bool:
        """Whether it places a stone or swaps one."""
        return self.move is not None and self.move not in SKIPS and not self.is_ending

    @property
    def sets_up(self) -> bool:
        return bool(self.setup) or self.to_move is not None

    @property
    def step(self) -> tuple[object, ...]:
        return self.move, self.side, self.setup, self.to_move

    def copy(self) -> "Node":
        properties = {name: list(values) for name, values in self.properties.items()}
        return replace(
            self, setup=dict(self.setup), properties=properties, children=list(self.children)
        )

    def add_comment(self, text: str) -> None:
        if text not in self.comment:
            self.comment += "\n\n" * bool(self.comment) + text


@dataclass
class Tree:
    nodes: dict[int, Node] = field(default_factory=lambda: {ROOT: Node()})
    end: int = ROOT  # of the main line. Its children are side lines
    next_id: int = ROOT + 1

    def __deepcopy__(self, memo: object) -> "Tree":
        copied = object.__new__(type(self))
        vars(copied).update(vars(self), nodes={i: node.copy() for i, node in self.nodes.items()})
        return copied

    def path(self, last: int) -> list[int]:
        """From the root to that node."""
        found = [last]
        while (parent := self.nodes[found[-1]].parent) is not None:
            found.append(parent)
        return found[::-1]

    def main_line(self) -> list[int]:
        return self.path(self.end)

    def walk(self, top: int = ROOT) -> Iterator[int]:
        """That node and all below it, depth first."""
        waiting = [top]
        while waiting:
            yield (index := waiting.pop())
            waiting += reversed(self.nodes[index].children)

    def tip(self, index: int) -> int:
        """Where the line through that node stops, going on by first children."""
        while children := self.nodes[index].children:
            index = children[0]
        return index

    def add(self, parent: int, node: Node) -> int:
        """As the last child. Nothing is checked."""
        index, self.next_id = self.next_id, self.next_id + 1
        node.parent, node.children = parent, []
        self.nodes[index] = node
        self.nodes[parent].children.append(index)
        return index

    def insert_first(self, node: Node) -> None:
        """Between the root and all that follows it."""
        later, self.nodes[ROOT].children = self.nodes[ROOT].children, []
        first = self.add(ROOT, node)
        node.children = later
        for child in later:
            self.nodes[child].parent = first
        self.end = first if self.end == ROOT else self.end

    def reach(self, parent: int, node: Node) -> int:
        """The child that takes the same step, which is added if there is none."""
        for child in self.nodes[parent].children:
            if self.nodes[child].step == node.step:
                return child
        return self.add(parent, node)

    def end_at(self, last: int) -> None:
        """The main line becomes the path to that node."""
        self.end = last
        while (parent := self.nodes[last].parent) is not None:
            siblings = self.nodes[parent].children
            siblings.insert(0, siblings.pop(siblings.index(last)))
            last = parent

    def remove(self, top: int) -> None:
        """That node and all below it. A main line that went through it ends before it."""
        if (parent := self.nodes[top].parent) is None:
            raise ValueError("the root cannot be removed")
        self.nodes[parent].children.remove(top)
        for index in list(self.walk(top)):
            del self.nodes[index]
        if self.end not in self.nodes:
            self.end = parent
