"""A game at one keyboard: against a bot, or between two people."""

import re
from collections.abc import Sequence
from pathlib import Path

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.config.device import FastPath
from hexzero.games import GAMES, Move, mover, traits
from hexzero.games.limits import Limits
from hexzero.games.mcts import SearchResult
from hexzero.players.base import RESIGN, BuiltInPlayer
from hexzero.players.loading import load_player
from hexzero.records.controller import GameController
from hexzero.records.files import choose_record, record_suffix, write_record

HINT_SIMULATIONS, HINT_SECONDS, HINT_MOVES = 400, 3.0, 6
COMMANDS = "undo, hint, save FILE, export FILE, load FILE or LINK, resign, restart, quit"
WRITING = "save", "export"
_FORCE = re.compile(r"^--force(\s+|$)|\s+--force$")
# A letter alone is never a cell.
_SHORT = {"u": "undo", "h": "hint", "x": RESIGN, "r": "restart", "t": "theme", "q": "quit"}


def split_command(text: str) -> tuple[str, str]:
    """A command's full name and what follows it. Anything else is given whole, in lower case."""
    word, _, rest = text.strip().partition(" ")
    if word.lower() in (*WRITING, "load"):
        return word.lower(), rest.strip()
    word = text.strip().lower()
    return _SHORT.get(word, word), ""


def _path(text: str) -> Path:
    """Terminals put quotes round the name of a file that is dropped on them."""
    try:
        return Path(text.strip("'\"")).expanduser()
    except RuntimeError:
        raise InputError(f"{text} is in the home of no known user") from None


class Seating:
    def __init__(
        self,
        start: State,
        bot: BuiltInPlayer | None,
        human_side: int,
        without: Sequence[FastPath] = (),
    ) -> None:
        """`without` is for the network that gives hints."""
        self.start, self.bot = start, bot
        self.humans = (human_side,) if bot else (0, 1)
        self.game = GameController(start)
        self._written: dict[str, Path] = {}  # where this game was last saved, and exported
        self._without = without
        self._advisers: dict[str, BuiltInPlayer] = {}

    @property
    def bot_is_due(self) -> bool:
        return self.game.to_move not in (None, *self.humans)

    @property
    def last_move(self) -> Move | None:
        return next(reversed(self.game.record.moves), None)

    @property
    def file_name(self) -> str:
        """Where `save` writes if it is not told."""
        return str(self._written.get("save") or f"hexzero-game{record_suffix(self.game.record)}")

    def name_of(self, move: Move) -> str:
        return self.game.record.spell(move)

    def question(self, text: str) -> str | None:
        """What to ask before a command that would lose something."""
        word, rest = split_command(text)
        if word in ("restart", "load", "quit"):
            ours = any(side in self.humans for side in self.game.record.movers())
            if ours and self.game.to_move is not None:
                return "Leave this unfinished game?"
        elif word in WRITING and not _FORCE.search(rest):
            path = self._destination(word, rest)
            if path != self._written.get(word) and path.is_file():
                return f"Replace {path}?"
        return None

    def _destination(self, word: str, rest: str) -> Path:
        usual = f"hexzero-export{record_suffix(self.game.record)}"
        return _path(_FORCE.sub("", rest) or (self.file_name if word == "save" else usual))

    def command(self, text: str) -> str:
        """Plays a move or runs a command, and gives any answer. A refusal raises ValueError."""
        word, rest = split_command(text)
        if word == "help":
            return f"{traits(self.start).rules} Commands: {COMMANDS}."
        if word in WRITING:
            return self._write(word, self._destination(word, rest))
        if word == "load":
            return self.load(rest)
        if word == "hint":
            state = self.position_to_play()
            return self.hint_text(state, self.advise(state))
        if word == "restart":
            self.game, self._written = GameController(self.start), {}
        elif word == "undo":
            self.game.undo(self.humans)
        elif word == RESIGN:
            self.game.resign(self.humans[0] if self.bot else self.game.to_move or 0)
        else:
            self.position_to_play()
            self.game.play(self.game.record.parse(word))
        return ""

    def bot_plays(self, move: Move) -> None:
        if move == RESIGN:
            self.game.resign(1 - self.humans[0])
        else:
            self.game.play(move)

    def position_to_play(self) -> State:
        if self.game.to_move is None:
            raise InputError("the game is over")
        if self.bot_is_due:
            raise InputError("it is not your turn")
        return self.game.state.copy()

    def _write(self, word: str, path: Path) -> str:
        """An export is the main line alone, as the HeXO site imports it."""
        if path.is_dir():
            raise InputError(f"cannot {word} as {path}: it is a folder")
        try:
            write_record(self.game.record, path, details=word == "save")
        except OSError as error:
            raise InputError(f"cannot {word} as {path}: {error.strerror}") from None
        self._written[word] = path
        return f"{'Saved' if word == 'save' else 'Exported'} as {path}."

    def load(self, source: str) -> str:
        """A number after a collection's name picks a game. A move list is for the present board."""
        if source in ("", "-"):  # standard input is the keyboard
            raise InputError("load needs a file, a link or a list of moves")
        number = None
        if (found := re.fullmatch(r"(.+?)\s+([0-9]{1,9})", source)) and _path(found[1]).is_file():
            source, number = found[1], int(found[2])
        if source[0] in "'\"~":
            source = str(_path(source))
        board = traits(self.start).board
        choice = choose_record(source, board.size if board else None, self.start.game, number)
        self.resume(GameController(choice.record))
        if choice.total == 1:
            return "Loaded."
        why = f" ({choice.passed_over})" * bool(choice.passed_over)
        more = f"Add a number from 1 to {choice.total} for another."
        return f"Loaded game {choice.number} of {choice.total}{why}. {more}"

    def resume(self, game: GameController) -> None:
        if self.bot:
            self.bot.check_game(game.state)
        self.start, self.game, self._written = game.record.start, game, {}

    def advise(self, state: State) -> SearchResult:
        """By the shipped network, whoever the opponent is. It is loaded when first needed."""
        if state.game not in self._advisers:
            self._advisers[state.game] = load_player(
                "pretrained", state.game, device="cpu", without=self._without
            )
        return self._advisers[state.game].think(state, Limits(HINT_SIMULATIONS, HINT_SECONDS))

    def hint_text(self, state: State, result: SearchResult) -> str:
        side = GAMES[state.game].sides[mover(state)]
        verdict = f"wins {50 + 50 * result.value:.0f}% of the time"
        if result.proven:
            verdict = f"has a proven {result.proven}"
        line = " ".join(map(self.name_of, result.pv[1:HINT_MOVES]))
        then = f", then {line}" * bool(line)
        return f"Hint: {self.name_of(result.move)}{then}. {side} {verdict}."
