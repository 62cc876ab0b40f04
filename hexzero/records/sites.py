"""JSON from game sites: PlayHex's archive, and the HeXO site's positions and finished games.

The HeXO site's cells are in the engine's frame.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from hexzero.base.errors import InputError
from hexzero.config.base import parse
from hexzero.games import Move, mover
from hexzero.records import htttx
from hexzero.records.controller import GameController
from hexzero.records.move_lists import play_words, words_of
from hexzero.records.record import MAX_STEPS, Record
from hexzero.records.text import Reader, Unread, line_at

START = re.compile(r'\{\s*+"')
MARK = re.compile(r'"(?:gamePosition|cells|boardsize|moveNumber|gameResult)"\s*+:')

_Player = Literal["player-1", "player-2"]


class _Model(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Cell(_Model):
    x: int
    y: int
    player: _Player
    move_id: int


class _Position(_Model):
    cells: list[_Cell] = Field(max_length=MAX_STEPS)
    current_turn_player: _Player
    placements_remaining: int = Field(ge=0, le=2)


class _Seat(_Model):
    player_id: str
    display_name: str | None = None


class _Stone(_Model):
    move_number: int
    player_id: str
    x: int
    y: int


class _Result(_Model):
    winning_player_id: str | None = None
    reason: str | None = None


class _FinishedGame(_Model):
    players: list[_Seat] = Field([], max_length=2)
    moves: list[_Stone] = Field(max_length=MAX_STEPS)
    game_result: _Result | None = None


class _PlayHexGame(_Model):
    boardsize: int
    moves: str
    player_red: str | None = None
    player_blue: str | None = None
    winner: Literal["red", "blue"] | None = None
    outcome: str | None = None
    allow_swap: bool = False


def _position(position: _Position) -> Record:
    """A game if the stones could have been played in their order, and otherwise a set-up start."""
    rules = htttx.standard_start()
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
    return Record(rules.with_stones(stones, to_move, left or 2))


def _finished_game(saved: _FinishedGame) -> Record:
    """Whoever placed the first stone is X."""
    rules, stones = htttx.standard_start(), sorted(saved.moves, key=lambda stone: stone.move_number)
    names = {seat.player_id: seat.display_name or "" for seat in saved.players}
    ids = [*dict.fromkeys([*(stone.player_id for stone in stones), *names]), None, None][:2]
    game = GameController(rules.with_stones({(s.x, s.y): 0 for s in stones[:1]} or {(0, 0): 0}, 1))
    for stone in stones[1:]:
        try:
            if stone.player_id != ids[mover(game.state)]:
                raise InputError("it is the other player's turn")
            game.play((stone.x, stone.y))
        except ValueError as error:
            raise InputError(f"move {stone.move_number}: {error}") from None
    game.record.names = names.get(ids[0] or "", ""), names.get(ids[1] or "", "")
    result = saved.game_result or _Result()
    reason, winner = result.reason or "", result.winning_player_id
    if game.to_move is None or reason == "six-in-a-row":  # a line that is not there is no win
        return game.record
    if winner is not None and winner in ids:
        game.record.end(1 - ids.index(winner), htttx.ENDINGS.get(reason, "unknown"))
    elif reason.startswith("draw"):
        game.record.end(None, "draw")
    return game.record


def _playhex_game(saved: _PlayHexGame) -> Record:
    """Red moves first, and so is Black."""
    record = play_words(words_of(saved.moves), saved.boardsize, swap=saved.allow_swap)
    record.names = saved.player_red or "", saved.player_blue or ""
    if saved.winner and not record.over:
        record.end(int(saved.winner == "red"), htttx.ENDINGS.get(saved.outcome or "", "unknown"))
    return record


def _parse(text: str, line: int) -> Record:
    try:
        saved: dict[str, Any] = json.JSONDecoder().raw_decode(text)[0]
    except (ValueError, RecursionError) as error:
        place, cause = line_at(text, getattr(error, "pos", 0), line), getattr(error, "msg", error)
        raise InputError(f"line {place}: the JSON is broken: {cause}") from None
    try:
        if "boardsize" in saved:
            return _playhex_game(parse(_PlayHexGame, saved))
        if "moves" in saved:
            return _finished_game(parse(_FinishedGame, saved))
        return _position(parse(_Position, saved.get("gamePosition", saved)))
    except ValueError as error:
        raise InputError(f"line {line}: {error}") from None


def games(reader: Reader) -> Iterator[Unread]:
    """Each outermost object, whether they stand in a list or one to a line."""
    opening = START
    while reader.seek(opening):
        try:
            end, opening = json.JSONDecoder().raw_decode(reader.text, reader.offset)[1], START
        except (ValueError, RecursionError):
            # The next game is the next object that begins with the same key.
            head = reader.text[reader.offset : reader.offset + 200].split('"')
            opening = re.compile(rf'\{{\s*+"{re.escape("".join(head[1:2]))}"')
            end = reader.find(opening, reader.offset + 1)
        yield reader.take(end, _parse)
