"""A game's moves as a fixed range of actions, and its positions as arrays of a fixed shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, traits
from hexzero.games.moves import cell_name, coordinates

MAX_ACTIONS = 10_000_000


class BoardNumbering:
    """Cells in reading order, and then `swap`. Observations are planes: [row, column, 3]."""

    dtype, low, high = np.int8, 0, 1

    def __init__(self, start: State, size: int) -> None:
        cells = [cell_name(x, y) for y in range(size) for x in range(size)]
        self._moves: list[Move] = [*cells, *["swap"] * bool(traits(start).swap)]
        self.actions = {move: action for action, move in enumerate(self._moves)}
        self.count, self.shape = len(self._moves), (size, size, 3)

    def place(self, move: Move) -> None:
        """Its numbers do not depend on the game so far."""

    def move_of(self, action: int) -> Move:
        return self._moves[action]

    def observe(self, state: State, side: int) -> NDArray[Any]:
        """The observer's stones, the other's, and the observer's number in every cell."""
        planes = np.zeros(self.shape, self.dtype)
        planes[..., 2] = side
        for cell, owner in state.stones().items():
            x, y = coordinates(cell)
            planes[y, x, int(owner != side)] = 1
        return planes


class GridNumbering:
    """An unbounded grid has no fixed cells, so an action is a stone and an offset from it.

    A cell goes by the earliest stone in reach. Observations list the stones in the order played.
    """

    dtype = np.int32

    def __init__(self, start: State) -> None:
        game = traits(start)
        span = range(-game.reach, game.reach + 1)
        self._offsets = [(q, r) for r in span for q in span if abs(q + r) <= game.reach]
        assert game.move_limit, "a game on an unbounded grid needs a limit to have a fixed shape"
        most = len(start.stones()) + start.options[game.move_limit]
        self.count, self.shape = most * len(self._offsets), (most, 4)
        if self.count > MAX_ACTIONS:
            raise InputError(f"these rules need {self.count:,} actions: lower {game.move_limit}")
        self.low, self.high = -most * game.reach, most * game.reach
        self.actions: dict[Move, int] = {}
        self._stones: list[tuple[int, int]] = []
        for cell in start.stones():
            self.place(cell)

    def place(self, move: Move) -> None:
        q, r = coordinates(move)
        for action, (dq, dr) in enumerate(self._offsets, len(self._stones) * len(self._offsets)):
            self.actions.setdefault((q + dq, r + dr), action)
        self._stones.append((q, r))

    def move_of(self, action: int) -> Move:
        stone, offset = divmod(action, len(self._offsets))
        if stone >= len(self._stones):
            raise InputError(f"illegal action {action}: stone {stone} has not been placed")
        (q, r), (dq, dr) = self._stones[stone], self._offsets[offset]
        return q + dq, r + dr

    def observe(self, state: State, side: int) -> NDArray[Any]:
        """Rows of q, r, whether it is the observer's and whether the other's; then zeros."""
        rows, owners = np.zeros(self.shape, self.dtype), state.stones()
        for row, cell in zip(rows, self._stones, strict=False):
            row[:] = *cell, owners[cell] == side, owners[cell] != side
        return rows


def numbering(start: State) -> BoardNumbering | GridNumbering:
    board = traits(start).board
    return BoardNumbering(start, board.size) if board else GridNumbering(start)
