"""A game, and who may do what in it. A person is the digest of a token."""

import copy
import hashlib
from collections.abc import Iterable
from functools import cached_property

from fastapi import HTTPException

from hexzero.base.errors import InputError
from hexzero.games import GAMES, Move, traits
from hexzero.records.controller import GameController
from hexzero.records.game_tree import GameTree
from hexzero.records.record import Record
from hexzero.records.tree import ROOT, Node
from hexzero.ui.web.facts import Facts, Standing, Study, Undone, digest, invitation_of
from hexzero.ui.web.roster import PEOPLE

MAX_NODES = 20_000  # of a game's tree. Watchers may fill half, and the game itself goes on
MAX_WATCHERS = 100  # who have side lines
MAX_UNDONE = 100

_MOVED_ON = "the game had moved on, so that was not done"


def standing_of(game: GameController) -> Standing:
    return Standing(
        title=traits(game.state).description,
        names=game.record.names,
        sides=GAMES[game.state.game].sides,
        moves=len(game.record.moves),
        status=game.status(),
        to_move=game.to_move,
    )


class Table:
    """One tree holds the game's own line and everyone's side lines.

    The host holds both seats when two share a screen.
    """

    def __init__(self, facts: Facts, stored_tree: str) -> None:
        self.facts, self._stored_tree = facts, stored_tree

    @classmethod
    def new(cls, record: Record, token: str, **settings: object) -> "Table":
        """The record's variations become the host's side lines."""
        tree, host = GameTree(record), digest(token)
        if len(tree.nodes) > MAX_NODES:
            raise InputError(f"the browser opens {MAX_NODES:,} moves at most, side lines included")
        facts = Facts.model_validate(settings | {"host": host, "loaded": len(tree.nodes) > 1})
        if facts.opponent == "link":
            facts.invitation = digest(invitation_of(token))
        ends = {index for index, node in tree.nodes.items() if not node.children}
        facts.studies[host] = Study(marks=ends - {tree.end})
        facts.standing = standing_of(GameController(tree.line(tree.end)))
        return cls(facts, tree.to_json())

    @cached_property
    def tree(self) -> GameTree:
        return GameTree.from_json(self._stored_tree)

    def game_at(self, node: int) -> GameController:
        return GameController(self.tree.line(node))

    @property
    def notation(self) -> Record:
        """For its spell(), parse() and number()."""
        return Record(self.tree.start, frame=self.tree.frame)

    @property
    def over(self) -> bool:
        return self.facts.standing.to_move is None

    @property
    def bot_side(self) -> int | None:
        return None if self.facts.opponent in PEOPLE else 1 - self.facts.side

    @property
    def bot_is_due(self) -> bool:
        return not self.over and self.facts.standing.to_move == self.bot_side

    @property
    def may_analyze(self) -> bool:
        return self.facts.opponent != "link" or self.over

    def seats(self, person: str) -> list[int]:
        if person == self.facts.host:
            return [0, 1] if self.facts.opponent == "here" else [self.facts.side]
        return [1 - self.facts.side] * (person == self.facts.guest)

    def _held_seats(self, person: str) -> list[int]:
        if not (seats := self.seats(person)):
            raise HTTPException(403, "you are watching, and have no seat at this game")
        return seats

    # What each person sees.

    def id_of(self, node: int) -> str:
        """A node's own number would tell a player which moves the other has tried."""
        key = self.facts.salt.encode()
        return hashlib.blake2s(str(node).encode(), key=key, digest_size=7).hexdigest()

    def find(self, position: str | None) -> int:
        """By its id. None is the end of the game's own line."""
        if position in (None, self.id_of(self.tree.end)):
            return self.tree.end
        for node in self.tree.nodes:
            if self.id_of(node) == position:
                return node
        raise InputError("this game has no such position")

    def study(self, person: str) -> Study:
        return self.facts.studies.get(person) or Study()

    def version(self, person: str) -> int:
        return self.facts.changes + self.study(person).changes

    def visible(self, person: str, also: Iterable[int] = ()) -> set[int]:
        """The players' side lines open to all once the game is over. A watcher's never do."""
        people = [person, *[self.facts.host, self.facts.guest or ""] * self.over]
        found = {ROOT}
        for node in {self.tree.end, *also}.union(*(self.study(each).marks for each in people)):
            while node not in found:
                found.add(node)
                node = self.tree.nodes[node].parent or ROOT
        return found

    def record_for(self, person: str, end: int | None = None) -> Record:
        """With all that they see, or else with only the line to `end`."""
        tree, visible = copy.deepcopy(self.tree), self.visible(person)
        if end is not None:
            tree.end_at(end)
            visible = set(tree.main_line())
        for node in self.tree.walk():
            if node in tree.nodes and node not in visible:
                tree.remove(node)
        return tree.record()

    # The game's own line.

    def _end_at(self, node: int) -> None:
        self.facts.standing = standing_of(self.game_at(node))
        self.tree.end_at(node)
        self.facts.changes += 1

    def _turn_to(self, person: str, node: int) -> None:
        """What was the game's line stays, as this person's side line."""
        if self.tree.end not in self.tree.path(node):
            self._changing(person).marks.add(self.tree.end)
        self._end_at(node)

    def _forget_undos(self) -> None:
        """Those of the game's line, which Redo must not bring back over later moves."""
        for study in self.facts.studies.values():
            study.undone = [undone for undone in study.undone if undone.marks]

    def join(self, person: str, invitation: str) -> None:
        """Someone who has a seat keeps it, and leaves the other free."""
        if self.seats(person):
            return
        if digest(invitation) != self.facts.invitation:
            raise HTTPException(403, "this invitation has been used, or is not for this game")
        self.facts.guest, self.facts.invitation = person, None
        self.facts.changes += 1

    def play(self, move: Move) -> None:
        if len(self.tree.nodes) >= 2 * MAX_NODES:
            raise InputError("this game can hold no more moves: Play on from here in a new one")
        self._end_at(self.tree.play(self.tree.end, move))

    def move(self, person: str, at: int, text: str) -> None:
        seats = self._held_seats(person)
        if at != self.tree.end:
            raise HTTPException(409, _MOVED_ON)
        if self.facts.standing.to_move not in (None, *seats):
            raise HTTPException(403, "it is not your turn")
        self.play(self.notation.parse(text))
        self._forget_undos()

    def give_up(self, side: int) -> None:
        if self.over:
            raise InputError("the game is over")
        self._end_at(self.tree.reach(self.tree.end, Node("resign", side)))

    def resign(self, person: str) -> None:
        seats = self._held_seats(person)
        self.give_up(seats[0] if len(seats) == 1 else self.facts.standing.to_move or 0)
        self._forget_undos()

    def last_move_of(self, person: str) -> int | None:
        seats, nodes = self.seats(person), self.tree.nodes
        for node in reversed(self.tree.main_line()[1:]):
            if nodes[node].move and (len(seats) == 2 or nodes[node].side in seats):
                return node
        return None

    def rewind_refusal(self, person: str, at: int) -> str | None:
        seats, line = self.seats(person), self.tree.main_line()
        if not seats:
            return "you are watching, and have no seat at this game"
        if at not in line[:-1]:
            return "there is no later move to take back"
        if self.facts.opponent == "link":
            if self.over:
                return "a finished game between two people stays finished"
            if {self.tree.nodes[node].side for node in line[line.index(at) + 1 :]} != set(seats):
                return "you can only take back a move that has had no reply"
        return None

    def rewind(self, person: str, at: int) -> None:
        """Takes back every move after `at`."""
        if refusal := self.rewind_refusal(person, at):
            raise HTTPException(403, refusal)
        if self.facts.opponent == "link":
            self._forget_undos()  # the other player's, whose move might follow one that is gone
        self._note(person, Undone(at=self.tree.end))
        self._turn_to(person, at)

    def undo(self, person: str, at: int) -> None:
        """Takes back this person's last move, which they must have seen from `at`."""
        self._held_seats(person)
        if (last := self.last_move_of(person)) is None:
            raise HTTPException(403, "there is no move to take back")
        if last not in self.tree.path(at) or at not in self.tree.main_line():
            raise HTTPException(409, _MOVED_ON)
        self.rewind(person, self.tree.nodes[last].parent or ROOT)

    def may_promote(self, person: str, at: int) -> bool:
        alone = self.facts.opponent != "link" and bool(self.seats(person))
        return alone and at not in self.tree.main_line()

    def promote(self, person: str, at: int) -> int:
        """The line through `at` becomes the game's own."""
        if not self.may_promote(person, at):
            raise HTTPException(403, "only a side line in your own game, not one by link, can lead")
        visible, end = self.visible(person), at
        while ahead := [node for node in self.tree.nodes[end].children if node in visible]:
            end = ahead[0]
        self._turn_to(person, end)
        self._forget_undos()
        return at

    # Side lines.

    def _changing(self, person: str) -> Study:
        study = self.facts.studies.setdefault(person, Study())
        study.changes += 1
        self.facts.changes += self.over and bool(self.seats(person))
        return study

    def _note(self, person: str, undone: Undone) -> None:
        study = self._changing(person)
        study.undone = [*study.undone, undone][-MAX_UNDONE:]

    def explore(self, person: str, at: int, texts: list[str]) -> int:
        """Moves from `at`, or from before the result that stands there. Gives the last."""
        seated, studies = bool(self.seats(person)), self.facts.studies
        crowded = not seated and person not in studies and len(studies) > MAX_WATCHERS
        if crowded or len(self.tree.nodes) >= (MAX_NODES if seated else MAX_NODES // 2):
            raise InputError("this game can hold no more side lines: Play on in a new one")
        for node in self.tree.path(at):
            if self.tree.nodes[node].is_ending:
                at = self.tree.nodes[node].parent or ROOT
                break
        at = self.tree.play(at, *map(self.notation.parse, texts))
        if at not in self.tree.main_line():
            self._changing(person).marks.add(at)
        return at

    def marks_from(self, person: str, at: int) -> set[int]:
        """Those that keep the side line's node `at` in this person's study."""
        if at in self.tree.main_line():
            return set()
        return self.study(person).marks.intersection(self.tree.walk(at))

    def remove(self, person: str, at: int) -> int:
        """Takes `at`, and all that follows it, out of this person's side lines."""
        if not (marks := self.marks_from(person, at)):
            raise HTTPException(403, "that is not in a side line of yours")
        self._note(person, Undone(at=at, marks=marks))
        parent, study = self.tree.nodes[at].parent or ROOT, self.study(person)
        study.marks = study.marks - marks | ({parent} - set(self.tree.main_line()))
        return parent

    def may_redo(self, person: str) -> bool:
        return bool(self.study(person).undone)

    def redo(self, person: str) -> int:
        """Takes back this person's last undo of any kind, and gives where that leads."""
        if not self.may_redo(person):
            raise HTTPException(403, "there is no undo to take back")
        study = self._changing(person)
        undone = study.undone.pop()
        study.marks |= undone.marks
        if not undone.marks:
            self._turn_to(person, undone.at)
        return undone.at
