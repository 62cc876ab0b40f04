"""What a request to the browser game may hold."""

import base64
from collections.abc import Callable
from typing import Annotated, Literal, TypeVar

from fastapi import Header, Query
from pydantic import BaseModel, ConfigDict, Field

from hexzero.errors import InputError
from hexzero.games import live_game, new_game, traits
from hexzero.records.controller import GameController
from hexzero.records.files import parse_record, parse_records
from hexzero.records.record import MAX_STEPS, Record

MAX_REACH = 8  # of a stone, on an unbounded board: the page draws every legal cell
MAX_LINE_TEXT = 8000

_Read = TypeVar("_Read")

Token = Annotated[str, Header(alias="X-Seat")]
# These two name a position: so many of a game's moves (by default all), and then a side line's.
Ply = Annotated[int | None, Query(ge=0)]
Line = Annotated[str, Query(max_length=MAX_LINE_TEXT)]  # separated by spaces


class Source(BaseModel):
    """A position of another open game."""

    id: str
    ply: Ply = None
    line: Line = ""


class Brought(BaseModel):
    """Games in any notation that `parse_records` reads."""

    model_config = ConfigDict(extra="forbid")

    record: str | None = None  # a file in base64
    text: str | None = None
    # Of a new game, or of a move list, which names neither.
    game: str = Field("hex", max_length=20)
    size: int | None = None

    def _read(self, parse: Callable[..., _Read]) -> _Read:
        data = (self.text or "") if self.record is None else base64.b64decode(self.record)
        return parse(data, self.size, self.game if "game" in self.model_fields_set else None)

    def records(self) -> list[Record]:
        return self._read(parse_records)


class NewGame(Brought):
    """A record, or a `source` to play on from, decides the game."""

    swap: bool | None = None
    side: Literal[0, 1] = 0
    opponent: str = "pretrained"
    level: str = "steady"
    index: int = Field(0, ge=0)  # which game of a collection
    frame: Literal["engine", "record"] = "engine"  # of the cells in requests and replies
    source: Source | None = None

    def controller(self) -> GameController:
        if self.record is None and self.text is None:
            options = self.model_dump(include={"size", "swap"}, exclude_none=True)
            return GameController(live_game(new_game(self.game, **options), MAX_STEPS))
        records = self.records() if self.index else [self._read(parse_record)]
        if self.index >= len(records):
            raise InputError(f"there is no game {self.index + 1}: the record has {len(records)}")
        game = GameController(records[self.index])
        if traits(game.state).reach > MAX_REACH:
            raise InputError(f"the browser plays with a radius of {MAX_REACH} at most")
        return game


class MoveRequest(BaseModel):
    move: str = Field(max_length=40)


class JoinRequest(BaseModel):
    invitation: str = Field(max_length=100)


class StandingsRequest(BaseModel):
    ids: list[str] = Field(max_length=10_000)
