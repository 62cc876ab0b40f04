"""A game as it was played or written down."""

import bisect
import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, traits
from hexzero.games.moves import coordinates, move_text, parse_move
from hexzero.records.tree import Ending, Tree

# For one game, and far above any real one. They keep a hostile file from costing much.
MAX_BYTES = 4 << 20
MAX_NODES = 250_000
MAX_NESTING = 10_000
MAX_STEPS = 4000

Frame = Literal["engine", "htttx"]


def other_frame(cell: Move) -> tuple[int, int]:
    """Between HTTTX's frame, where r points up-right, and the engine's. Its own inverse."""
    q, r = coordinates(cell)
    return q + r, -r


@dataclass
class Record:
    """A main line. `GameTree` shows and changes what else it carries."""

    start: State
    moves: list[Move] = field(default_factory=list)
    # Positions that were set up rather than played to, by the index of the move that follows.
    edits: dict[int, State] = field(default_factory=dict)
    names: tuple[str, str] = ("", "")  # by the colour that each played to the end
    resigned: int | None = None  # who lost away from the board, in the way that `ending` says
    ending: Ending = "resign"
    # The frame in which its players named cells. `moves` are always in the engine's.
    frame: Frame = "engine"
    # Passes and swaps of sides, by the index of the move that follows. Its file numbers them.
    skips: list[int] = field(default_factory=list)
    # Variations, comments and properties, as read. Moves made or undone since are not in it yet.
    tree: Tree | None = field(default=None, repr=False, compare=False)

    @property
    def stopped(self) -> bool:
        """Whether it ended away from the board."""
        return self.resigned is not None or self.ending == "draw"

    @property
    def over(self) -> bool:
        return self.stopped or self.final().is_terminal

    def end(self, loser: int | None, ending: Ending = "resign") -> None:
        """With no loser, and no `draw`, the game is open again."""
        self.resigned, self.ending = loser, ending

    def spell(self, move: Move) -> str:
        """As its file would write it."""
        return "[{},{}]".format(*other_frame(move)) if self.frame == "htttx" else move_text(move)

    def parse(self, text: str) -> Move:
        move = parse_move(self.start, text)
        return other_frame(move) if self.frame == "htttx" else move

    def number(self, ply: int) -> int:
        """What its file calls the move at this index. The stones of one turn share a number."""
        turn = traits(self.start).stones_a_turn
        placed = ply + turn - self.start.stones_left
        return placed // turn + 1 + bisect.bisect_right(self.skips, ply)

    def plies_through(self, number: int) -> int:
        """How many of `moves` have been played once that move or turn is."""
        return bisect.bisect_right(range(len(self.moves)), number, key=self.number)

    @property
    def last_number(self) -> int:
        """That of its last move, pass or turn, or 0."""
        plies = len(self.moves)
        return max(self.number(plies - 1) if plies else 0, self.number(plies) - 1)

    def through(self, number: int) -> "Record":
        """The game as it stood after that move or turn. 0 is the start."""
        if not 0 <= number <= self.last_number:
            unit = traits(self.start).unit
            raise InputError(f"there is no {unit} {number}: the game has {self.last_number}")
        part, plies = copy.deepcopy(self), self.plies_through(number)
        if number < self.last_number:
            part.truncate(plies)
            if plies in part.skips and number == (self.number(plies - 1) if plies else 0):
                part.edits.pop(plies, None)  # the pass comes later
                part.skips = [index for index in part.skips if index < plies]
        return part

    def _walk(self) -> Iterator[State]:
        state = self.start.copy()
        for index, move in enumerate([*self.moves, None]):
            if index in self.edits:
                state = self.edits[index].copy()
            yield state
            if move is not None:
                state.play(move)

    def positions(self) -> Iterator[State]:
        """The position before each move, and then the last."""
        return (state.copy() for state in self._walk())

    def movers(self) -> list[int | None]:
        return [state.to_move for state in self._walk()][:-1]

    def position(self, ply: int) -> State:
        return next(state for index, state in enumerate(self._walk()) if index == ply)

    def final(self) -> State:
        return self.position(len(self.moves))

    def winner(self) -> int | None:
        return self.final().winner if self.resigned is None else 1 - self.resigned

    def truncate(self, plies: int) -> None:
        del self.moves[plies:]
        self.edits = {index: state for index, state in self.edits.items() if index <= plies}
        self.skips = [index for index in self.skips if index <= plies]
        self.end(None)
