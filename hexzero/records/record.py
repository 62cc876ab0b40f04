"""A game as it was played or written down."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hexzero._core import State
from hexzero.games import Move

# Far above any real file. They keep a hostile one from costing more than a moment.
MAX_BYTES = 4 << 20
MAX_NESTING = 10_000
MAX_STEPS = 4000


@dataclass
class Record:
    start: State
    moves: list[Move] = field(default_factory=list)
    # Positions that were set up rather than played to, by the index of the move that follows.
    edits: dict[int, State] = field(default_factory=dict)
    names: tuple[str, str] = ("", "")  # by the colour that each played to the end
    resigned: int | None = None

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
        self.resigned = None
