"""Play in the terminal, with Textual."""

import threading
from contextlib import suppress
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import ScrollableContainer
from textual.message import Message
from textual.widgets import Footer, Static

from hexzero._core import State
from hexzero.drawing import SIDE_COLOURS
from hexzero.errors import Fault
from hexzero.games import GAMES, Move, describe, move_text
from hexzero.ui.seating import Seating
from hexzero.ui.text_board import Piece, board_rows

THEMES = ("textual-dark", "textual-light", "nord", "gruvbox", "solarized-light")


class BoardView(Static):
    def show(self, state: State, last: Move | None) -> None:
        self.rows, winning = board_rows(state, last), set(state.winning_stones())
        text = Text(no_wrap=True)
        for row in self.rows:
            for piece in row:
                colour = None if piece.side is None else SIDE_COLOURS[piece.side]
                if piece.cell is None:
                    text.append(piece.text, Style(color=colour, bold=True))
                elif colour is None:
                    text.append(" ∘  " if piece.shaded else " ·  ")
                else:
                    mark = "★" if piece.cell in winning else piece.text[1]
                    shape = f"[{mark}]" if piece.cell == last else f" {mark} "
                    text.append(shape, Style(color="white", bgcolor=colour, bold=True)).append(" ")
            text.append("\n")
        self.update(text)

    def piece_at(self, x: int, y: int) -> Piece | None:
        for piece in self.rows[y] if 0 <= y < len(self.rows) else []:
            if 0 <= x < len(piece.text):
                return piece
            x -= len(piece.text)
        return None


class BotAnswered(Message):
    def __init__(self, key: int, answer: Move | Exception) -> None:
        super().__init__()
        self.key, self.answer = key, answer


class PlayApp(App[None]):
    """Lower-case t, r, q, u and x are commands, so those columns are typed as capitals."""

    CSS = """
    #status { padding: 1 2 0 2; text-style: bold; }
    #stage { padding: 1 2; }
    BoardView { width: auto; }
    #entry { padding: 0 2; height: 2; }
    """
    TITLE = "hexzero"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("u", "command('undo')", "Undo"),
        Binding("x", "command('resign')", "Resign"),
        Binding("r", "command('restart')", "Restart"),
        Binding("t", "next_theme", "Theme"),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, seating: Seating) -> None:
        super().__init__()
        self.seating = seating
        self.typed = self.notice = ""
        self.thinking = False

    def compose(self) -> ComposeResult:
        yield Static(id="status", markup=False)
        with ScrollableContainer(id="stage"):
            yield BoardView()
        yield Static(id="entry", markup=False)
        yield Footer()

    def on_mount(self) -> None:
        self._changed()

    def _changed(self, ask_bot: bool = True) -> None:
        seating, state = self.seating, self.seating.game.state
        if ask_bot and seating.bot_is_due and not self.thinking:
            self.thinking = True
            threading.Thread(target=self._think, args=(state.copy(),), daemon=True).start()
        you = (
            f"you are {GAMES[state.game].sides[seating.humans[0]]}"
            if seating.bot
            else "two players"
        )
        status = f"{describe(state)}, {you}. {seating.game.status()}{', thinking' * self.thinking}"
        example = "1,-2" if state.game == "hexo" else "swap" if state.is_legal("swap") else "c3"
        hint = f"Click a cell, or type a move such as {example} and press Enter."
        self.query_one("#status", Static).update(status)
        self.query_one("#entry", Static).update(f"> {self.typed}▏\n{self.notice or hint}")
        self.query_one(BoardView).show(state, seating.last_move)

    def _think(self, state: State) -> None:
        assert self.seating.bot
        answer: Move | Exception
        try:
            answer = self.seating.bot.choose(state)
        except (Fault, ValueError) as error:
            answer = error
        with suppress(RuntimeError):  # the app has closed
            self.post_message(BotAnswered(state.key, answer))

    def on_bot_answered(self, message: BotAnswered) -> None:
        self.thinking = False
        if isinstance(message.answer, Exception):
            self.notice = f"The opponent failed: {message.answer}"
            self._changed(ask_bot=False)
            return
        # After an undo or a restart the answer is for a position that has gone.
        if self.seating.bot_is_due and message.key == self.seating.game.state.key:
            self.seating.bot_plays(message.answer)
        self._changed()

    def action_command(self, text: str) -> None:
        self.typed = self.notice = ""
        try:
            self.seating.command(text)
        except ValueError as error:
            self.notice = str(error)
        self._changed()

    def action_next_theme(self) -> None:
        index = THEMES.index(self.theme) if self.theme in THEMES else -1
        self.theme = THEMES[(index + 1) % len(THEMES)]

    def on_click(self, event: events.Click) -> None:
        board = self.query_one(BoardView)
        if event.widget is board:
            piece = board.piece_at(event.screen_x - board.region.x, event.screen_y - board.region.y)
            if piece and piece.cell:
                self.action_command(move_text(piece.cell))

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self.typed:
            self.action_command(self.typed)
        elif event.key in ("backspace", "escape"):
            self.typed = self.typed[:-1] if event.key == "backspace" else ""
        elif event.is_printable and event.character and event.character not in "trqux":
            self.typed = (self.typed + event.character)[:20]
        else:
            return
        self._changed()
