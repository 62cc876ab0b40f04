"""The messages of the HeXO community's stateless bot API. Its cells are in HTTTX's frame."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move, mover
from hexzero.records.record import MAX_STEPS, other_frame

VERSION = "v1-alpha"
DEFAULT_ROOT = f"stateless/{VERSION}"

Side = Literal["x", "o"]
SIDES: tuple[Side, Side] = ("x", "o")


class Coord(BaseModel):
    q: int = Field(strict=True)
    r: int = Field(strict=True)

    @classmethod
    def of(cls, move: Move, **more: Any) -> Self:
        q, r = other_frame(move)
        return cls(q=q, r=r, **more)

    def move(self) -> Move:
        return other_frame((self.q, self.r))


class Cell(Coord):
    p: Side


class Board(BaseModel):
    to_move: Side
    cells: list[Cell] = Field(min_length=1, max_length=MAX_STEPS)

    @classmethod
    def of(cls, state: State) -> Self:
        cells = [Cell.of(cell, p=SIDES[side]) for cell, side in state.stones().items()]
        return cls(to_move=SIDES[mover(state)], cells=cells)

    def state(self, rules: State) -> State:
        stones = {cell.move(): SIDES.index(cell.p) for cell in self.cells}
        if len(stones) < len(self.cells):
            raise InputError("two stones share a cell")
        return rules.with_stones(stones, SIDES.index(self.to_move))


class TurnRequest(BaseModel):
    board: Board
    time_limit: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    request_id: int | None = None


class Turn(BaseModel):
    pieces: list[Coord] = Field(min_length=1, max_length=2)
    evaluation: dict[str, Any] | None = None  # from X's side


class TurnReply(BaseModel):
    move: Turn
    request_id: int | None = None
