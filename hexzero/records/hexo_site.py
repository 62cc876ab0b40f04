"""The HeXO site's saved positions. Their cells are in the engine's frame."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from hexzero.config import parse
from hexzero.errors import InputError
from hexzero.games import Move, live_game, new_game
from hexzero.records.record import MAX_STEPS, Record

START = re.compile(r'\{\s*+"')
MARK = re.compile(r'"(?:gamePosition|cells)"\s*+:')

_Player = Literal["player-1", "player-2"]


class _Cell(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    x: int
    y: int
    player: _Player
    move_id: int


class _Position(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    cells: list[_Cell] = Field(max_length=MAX_STEPS)
    current_turn_player: _Player
    placements_remaining: int = Field(ge=0, le=2)


def objects(text: str) -> Iterator[Any]:
    """Each outermost object, whether they stand in a list or one to a line."""
    offset = 0
    while found := START.search(text, offset):
        try:
            value, offset = json.JSONDecoder().raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            raise InputError(f"the JSON is broken: {error}") from None
        yield value


def parse_position(saved: dict[str, Any]) -> Record:
    """A game if the stones could have been played in their order, and otherwise a set-up start."""
    position = parse(_Position, saved.get("gamePosition", saved))
    rules = live_game(new_game("hexo"))
    cells = sorted(position.cells, key=lambda cell: cell.move_id)
    if not cells:
        return Record(rules)
    cross = next((cell for cell in cells if cell.x == cell.y == 0), cells[0]).player
    stones: dict[Move, int] = {(cell.x, cell.y): int(cell.player != cross) for cell in cells}
    if len(stones) < len(cells):
        raise InputError("two stones share a cell")
    to_move, left = int(position.current_turn_player != cross), position.placements_remaining
    first, *moves = stones
    with suppress(ValueError):
        record = Record(rules.with_stones({first: 0}, 1), moves)
        end = record.final()
        turn_fits = end.is_terminal or (end.to_move, end.stones_left) == (to_move, left)
        if end.stones() == stones and turn_fits:
            return record
    try:
        return Record(rules.with_stones(stones, to_move, left or 2))
    except ValueError as error:
        raise InputError(str(error)) from None
