"""A game in progress. Every front end and the SGF reader drive this, and the core referees."""

import copy
from collections.abc import Collection

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import GAMES, Move, mover, traits
from hexzero.records.record import Record
from hexzero.records.tree import ENDINGS, SKIPS, Node


class GameController:
    def __init__(self, game: State | Record) -> None:
        self.record = copy.deepcopy(game) if isinstance(game, Record) else Record(game.copy())
        self.state = self.record.final()

    @property
    def to_move(self) -> int | None:
        """None once the game is over, away from the board too."""
        return None if self.record.stopped else self.state.to_move

    def _require_unfinished(self) -> None:
        if self.to_move is None:
            raise InputError("the game is over")

    def play(self, move: Move) -> None:
        self._require_unfinished()
        try:
            self.state.play(move)
        except ValueError as error:
            if self.record.frame == "engine":
                raise
            cell, reason = self.state.canonical(move), str(error).rpartition(": ")[2]
            raise InputError(f"illegal move {self.record.spell(cell)}: {reason}") from None
        self.record.moves.append(self.state.canonical(move))

    def resign(self, side: int) -> None:
        self._require_unfinished()
        self.record.end(side)

    def undo(self, sides: Collection[int] = (0, 1)) -> None:
        """Takes back a resignation, or else everything from the last move of one of `sides`."""
        if self.record.resigned in sides or self.record.ending == "draw":
            self.record.end(None)
            return
        movers = self.record.movers()
        theirs = [ply for ply, side in enumerate(movers) if side in sides]
        if not theirs:
            raise InputError("there is no move to take back")
        self.record.truncate(theirs[-1])
        self.state = self.record.final()

    def set_position(self, stones: dict[Move, int], to_move: int) -> None:
        if stones != self.state.stones() or self.state.to_move not in (to_move, None):
            self.state = self.state.with_stones(stones, to_move)
            self.record.edits[len(self.record.moves)] = self.state.copy()

    def place(self, side: int, move: Move) -> None:
        """Plays as an editor would: out of turn, or after the game is won."""
        if self.state.is_terminal:
            cell = self.state.canonical(move)
            if cell in self.state.stones():
                raise InputError(f"illegal move {cell!r}: the cell is occupied")
            self.set_position({**self.state.stones(), cell: side}, 1 - side)
            return
        if mover(self.state) != side:
            self.state.with_stones(self.state.stones(), side).play(move)  # refuse before editing
            self.set_position(self.state.stones(), side)
        self.record.end(None)
        self.play(move)

    def enter(self, side: int, word: Move) -> None:
        """Places a cell or `swap`, or takes `swap-sides`, `pass` or an ending such as `resign`."""
        if word in ENDINGS:
            self.record.end(None if word == "draw" else side, ENDINGS[word])
        elif word in SKIPS:
            if word == "swap-sides":
                self.record.names = self.record.names[1], self.record.names[0]
            self.set_position(self.state.stones(), side ^ (word == "pass"))
            self.record.skips.append(len(self.record.moves))
        elif isinstance(word, str):
            self.place(side, word)
        else:  # turns of several stones are never played out of order
            self.play(word)

    def take(self, node: Node) -> None:
        if node.sets_up:
            cells = {self.state.canonical(cell): side for cell, side in node.setup.items()}
            held = {**self.state.stones(), **cells}.items()
            side = self.state.to_move or 0 if node.to_move is None else node.to_move
            self.set_position({cell: owner for cell, owner in held if owner is not None}, side)
        if node.move is not None:
            self.enter(node.side or 0, node.move)

    def status(self) -> str:
        return result_text(self.record) or position_status(self.state)


def result_text(record: Record) -> str:
    """Empty unless the game ended away from the board."""
    sides, loser = GAMES[record.start.game].sides, record.resigned
    if loser is None:
        return "Drawn by agreement" * record.stopped
    how = {"resign": "resigned", "time": "ran out of time", "forfeit": "forfeited"}
    reason = f": {sides[loser]} {how[record.ending]}" if record.ending in how else ""
    return f"{sides[1 - loser]} wins{reason}"


def position_status(state: State) -> str:
    sides, game = GAMES[state.game].sides, traits(state)
    score = ""
    if game.board and game.board.regions:
        points = [state.goal_owners().count(side) for side in (0, 1)]
        score = f" ({sides[0]} {points[0]}, {sides[1]} {points[1]})"
    if state.to_move is None:
        return "Drawn" if state.winner is None else f"{sides[state.winner]} wins{score}"
    turn = game.stones_a_turn
    stones = f", stone {turn + 1 - state.stones_left} of {turn}" * (turn > 1)
    return f"{sides[state.to_move]} to move{stones}{score}"
