"""What a request to the browser game may hold."""

import base64
import itertools
from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import Depends, Header, Query
from pydantic import BaseModel, ConfigDict, Field

from hexzero.base.errors import InputError
from hexzero.games import live_game, new_game, traits
from hexzero.records.files import parse_collection
from hexzero.records.record import MAX_STEPS, Record
from hexzero.ui.web.facts import digest

MAX_REACH = 8  # of a stone, on an unbounded board: the page draws every legal cell

Token = Annotated[str, Header(alias="X-Seat")]
# A position's id, from a view. By default, the end of the game's own line.
At = Annotated[str | None, Query(max_length=40)]
MoveText = Annotated[str, Field(max_length=40)]


def _person(token: Token = "") -> str:
    return digest(token)


Person = Annotated[str, Depends(_person)]


class Source(BaseModel):
    """A position of another game."""

    id: str = Field(max_length=40)
    at: At = None


class Brought(BaseModel):
    """Games in any notation that `parse_collection` reads."""

    model_config = ConfigDict(extra="forbid")

    record: str | None = None  # a file in base64
    text: str | None = None
    # Of a new game, or of a move list, which names neither.
    game: str = Field("hex", max_length=20)
    size: int | None = None

    def games(self) -> Iterator[Record | InputError]:
        data = (self.text or "") if self.record is None else base64.b64decode(self.record)
        named = self.game if "game" in self.model_fields_set else None
        for game in parse_collection(data, self.size, named):
            if isinstance(game, Record) and traits(game.start).reach > MAX_REACH:
                yield InputError(f"the browser plays with a radius of {MAX_REACH} at most")
            else:
                yield game


class NewGame(Brought):
    """A record, or a `source` to play on from, decides the game."""

    swap: bool | None = None
    side: Literal[0, 1] = 0
    opponent: str = "pretrained"
    level: str = "steady"
    index: int = Field(0, ge=0, lt=1 << 31)  # which game of a collection
    source: Source | None = None

    def chosen(self) -> Record:
        if self.record is None and self.text is None:
            options = self.model_dump(include={"size", "swap"}, exclude_none=True)
            return Record(live_game(new_game(self.game, **options), MAX_STEPS))
        missing = InputError(f"the record has no game {self.index + 1}")
        game = next(itertools.islice(self.games(), self.index, None), missing)
        if isinstance(game, InputError):
            raise game
        return game


class MoveRequest(BaseModel):
    move: MoveText


class ExploreRequest(BaseModel):
    moves: list[MoveText] = Field(min_length=1, max_length=100)


class JoinRequest(BaseModel):
    invitation: str = Field(max_length=100)


class StandingsRequest(BaseModel):
    ids: list[Annotated[str, Field(max_length=100)]] = Field(max_length=10_000)
