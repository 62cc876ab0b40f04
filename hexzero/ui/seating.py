"""A game at one keyboard: against a bot, or between two people."""

from hexzero._core import State
from hexzero.games import Move, parse_move
from hexzero.players.base import RESIGN, BuiltInPlayer
from hexzero.records.controller import GameController


class Seating:
    def __init__(self, start: State, bot: BuiltInPlayer | None, human_side: int) -> None:
        self.start, self.bot = start, bot
        self.humans = (human_side,) if bot else (0, 1)
        self.game = GameController(start)

    @property
    def bot_is_due(self) -> bool:
        return self.game.to_move not in (None, *self.humans)

    @property
    def last_move(self) -> Move | None:
        return next(reversed(self.game.record.moves), None)

    def command(self, text: str) -> None:
        """A move, `undo`, `resign` or `restart`. Anything else raises ValueError."""
        word = text.strip().lower()
        if word == "restart":
            self.game = GameController(self.start)
        elif word == "undo":
            self.game.undo(self.humans)
        elif word == RESIGN:
            self.game.resign(self.humans[0] if self.bot else self.game.to_move or 0)
        elif self.bot_is_due:
            raise ValueError("it is not your turn")
        else:
            self.game.play(parse_move(self.game.state, word))

    def bot_plays(self, move: Move) -> None:
        if move == RESIGN:
            self.game.resign(1 - self.humans[0])
        else:
            self.game.play(move)
