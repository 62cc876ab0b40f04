"""A record with its side lines, to look through and to change."""

import copy
from collections.abc import Iterable
from contextlib import suppress

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, traits
from hexzero.records import tree_json
from hexzero.records.controller import GameController
from hexzero.records.record import MAX_STEPS, Record
from hexzero.records.tree import ROOT, SKIPS, Node, Tree


def changes(before: State, after: State) -> Node:
    """The setup that leads from one position to the other."""
    old, new = before.stones(), after.stones()
    setup = {cell: new.get(cell) for cell in old | new if old.get(cell) != new.get(cell)}
    return Node(setup=setup, to_move=after.to_move)


class GameTree(Tree):
    """A copy of the record's tree, whose main line is the record's moves as they are now."""

    def __init__(self, record: Record) -> None:
        held = copy.deepcopy(record.tree) or Tree()
        super().__init__(held.nodes, held.end, held.next_id)
        self.start = record.start.copy()
        self.names, self.frame = record.names, record.frame  # the names are as at the start
        self.follow(record)

    def _replayed(self, last: int) -> GameController:
        game, path = GameController(Record(self.start, frame=self.frame)), self.path(last)
        if len(path) > MAX_STEPS + 2:  # the root and an ending are no moves
            raise InputError(f"the line has more than {MAX_STEPS} moves")
        game.record.names = self.names
        try:
            for index in path:
                game.take(self.nodes[index])
        except ValueError as error:
            number = game.record.number(len(game.record.moves))
            unit = traits(self.start).unit
            raise InputError(f"this line cannot be played at {unit} {number}: {error}") from None
        return game

    def line(self, last: int) -> Record:
        """The game up to that node, with no side lines. Only now is a file's variation checked."""
        return self._replayed(last).record

    def record(self) -> Record:
        """The main line, carrying a copy of the whole tree."""
        record = self.line(self.end)
        record.tree = copy.deepcopy(Tree(self.nodes, self.end, self.next_id))
        return record

    def by_ply(self) -> list[int]:
        """The root, and then the node of each of the main line's `moves`."""
        game, found = GameController(self.start), [ROOT]
        for index in self.main_line():
            game.take(self.nodes[index])
            found += [index] * (len(game.record.moves) == len(found))
        return found

    def _add_line(self, parent: int, lead: list[Node], moves: Iterable[Move]) -> int:
        game, nodes = self._replayed(parent), list(lead)
        for node in lead:
            game.take(node)
        for move in moves:
            side = game.to_move
            game.play(move)
            nodes.append(Node(game.record.moves[-1], side))
        for node in nodes:
            parent = self.reach(parent, node)
        return parent

    def play(self, parent: int, *moves: Move) -> int:
        """Goes on from a node, adding what is new, and gives the last. The main line stays."""
        return self._add_line(parent, [], moves)

    def play_instead(self, index: int, *moves: Move) -> int:
        """As `play`, in the place of that node's move, which may have been out of turn."""
        node = self.nodes[index]
        before = self._replayed(parent := node.parent or ROOT)
        in_turn = before.to_move == node.side and not node.sets_up
        lead = [] if in_turn else [Node(setup=dict(node.setup), to_move=node.side)]
        return self._add_line(parent, lead, moves)

    def promote(self, index: int) -> None:
        """Makes the line through that node the main line. The old one keeps its result."""
        self.line(last := self.tip(index))
        self.end_at(last)

    def _last_shared(self, record: Record, keys: list[int]) -> int:
        """The last node of the main line that the record has come through too."""
        game, shared = GameController(self.start), ROOT
        so_far = game.record
        with suppress(ValueError):
            for index in self.main_line():
                ply, key = len(so_far.moves), game.state.key
                game.take(self.nodes[index])
                skips_fit = so_far.skips == record.skips[: len(so_far.skips)]
                if len(so_far.moves) > ply:
                    key = so_far.edits[ply].key if ply in so_far.edits else key
                    ours = so_far.moves[ply:], key, so_far.skips.count(ply)
                    if ours != (record.moves[ply : ply + 1], keys[ply], record.skips.count(ply)):
                        break
                    shared = index
                elif skips_fit and game.state.key == keys[ply]:
                    result = so_far.resigned, so_far.ending
                    if not so_far.stopped or result == (record.resigned, record.ending):
                        shared = index
        return shared

    def follow(self, record: Record) -> int:
        """Makes the record's line the main line, and gives its end. Other lines stay."""
        if record.start.key != self.start.key:
            raise InputError("the record and the tree have different starts")
        positions = list(record.positions())
        last = self._last_shared(record, [state.key for state in positions])
        game = self._replayed(last)

        def take(node: Node) -> None:
            nonlocal last
            game.take(node)
            last = self.reach(last, node)

        for ply in range(len(game.record.moves), len(positions)):
            state = positions[ply]
            for left in range(record.skips.count(ply) - game.record.skips.count(ply), 0, -1):
                side = game.state.to_move or 0
                # Each pass hands the turn over, so one skip too many was a swap of sides.
                take(Node(SKIPS[ply == 1 and state.to_move == side ^ (left - 1) % 2], side))
            if game.state.key != state.key and (setup := changes(game.state, state)).sets_up:
                take(setup)
            if ply < len(record.moves):
                take(Node(state.canonical(record.moves[ply]), state.to_move))
        result = game.record.resigned, game.record.ending
        if record.stopped and result != (record.resigned, record.ending):
            take(Node(record.ending, record.resigned))
        self.end_at(last)
        self.names, self.frame = record.names, record.frame
        if self.sides_swapped:
            self.names = self.names[1], self.names[0]
        return last

    @property
    def sides_swapped(self) -> bool:
        """Whether the players hold each other's colours at the end of the main line."""
        return sum(self.nodes[index].move == "swap-sides" for index in self.main_line()) % 2 == 1

    def to_json(self) -> str:
        return tree_json.dump(Record(self.start, names=self.names, frame=self.frame), self)

    @classmethod
    def from_json(cls, text: str | bytes) -> "GameTree":
        opening, stored = tree_json.load(text)
        tree = cls(opening)
        tree.nodes, tree.end, tree.next_id = stored.nodes, stored.end, stored.next_id
        return tree
