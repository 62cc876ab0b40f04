"""Play in the terminal, with Textual."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import ScrollableContainer
from textual.widgets import Footer, Static

from hexzero._core import State
from hexzero.base.errors import Fault
from hexzero.games import GAMES, Move, describe, traits
from hexzero.games.mcts import SearchResult
from hexzero.ui.seating import Seating, split_command
from hexzero.ui.terminal_board import BoardView

T = TypeVar("T")

THEMES = ("textual-dark", "textual-light", "nord", "gruvbox", "solarized-light")
MAX_TYPED = 10_000  # room for a pasted link


class PlayApp(App[None]):
    """Any letter may begin a cell, so no letter is a shortcut: text waits for Enter."""

    CSS = """
    #status { padding: 1 2 0 2; text-style: bold; }
    #stage { padding: 1 2; }
    #entry { padding: 0 2; height: auto; min-height: 3; max-height: 10; }
    """
    TITLE = "hexzero"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+z", "command('undo')", "Undo"),
        Binding("ctrl+g", "command('hint')", "Hint"),
        Binding("ctrl+s", "begin('save')", "Save"),
        Binding("ctrl+o", "begin('load')", "Load"),
        Binding("ctrl+x", "command('resign')", "Resign"),
        Binding("ctrl+r", "command('restart')", "Restart"),
        Binding("ctrl+t", "next_theme", "Theme", show=False),
        Binding("ctrl+q", "command('quit')", "Quit", priority=True),
        Binding("ctrl+c", "command('quit')", show=False, priority=True),
    ]

    def __init__(self, seating: Seating) -> None:
        super().__init__()
        self.seating = seating
        self.typed = self.notice = ""
        self.thinking = self.hinting = False
        self._held: str | None = None  # a command that waits for a yes
        self._hint_wanted: State | None = None
        self._hint: tuple[int, Move] | None = None  # a position's key, and its move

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
        if ask_bot and seating.bot and seating.bot_is_due and not self.thinking:
            self.thinking = True
            self._in_background(seating.bot.choose, state.copy(), self._bot_answered)
        you = (
            f"you are {GAMES[state.game].sides[seating.humans[0]]}"
            if seating.bot
            else "two players"
        )
        status = f"{describe(state)}, {you}. {seating.game.status()}{', thinking' * self.thinking}"
        example = traits(state).example_move
        help_text = f"Click a cell, or type a move such as {example} and Enter. Or type help."
        typed = self.typed[-max(self.size.width - 8, 20) :]
        self.query_one("#status", Static).update(status)
        self.query_one("#entry", Static).update(f"> {typed}▏\n{self.notice or help_text}")
        hint = self._hint[1] if self._hint and self._hint[0] == state.key else None
        self.query_one(BoardView).show(state, seating.last_move, hint, seating.name_of)

    def _in_background(
        self,
        search: Callable[[State], T],
        state: State,
        then: Callable[[State, T | Exception], None],
    ) -> None:
        """Textual's own workers would keep the program from quitting until the search ended."""

        def work() -> None:
            try:
                answer: T | Exception = search(state)
            except (Fault, ValueError) as error:
                answer = error
            with suppress(RuntimeError):  # the app has closed
                self.call_later(then, state, answer)

        threading.Thread(target=work, daemon=True).start()

    def _bot_answered(self, state: State, answer: Move | Exception) -> None:
        self.thinking = False
        if isinstance(answer, Exception):
            self.notice, self._held = f"The opponent failed: {answer}", None
            self._changed(ask_bot=False)
            return
        # After an undo or a restart the answer is for a position that has gone.
        if self.seating.bot_is_due and state.key == self.seating.game.state.key:
            self.seating.bot_plays(answer)
            self.notice = self.notice if self._held else ""
        self._changed()

    def _seek_hint(self) -> None:
        """One search at a time, for the position that a hint was last asked in."""
        if self._hint_wanted and not self.hinting:
            self.hinting, state, self._hint_wanted = True, self._hint_wanted, None
            self._in_background(self.seating.advise, state, self._hint_found)

    def _hint_found(self, state: State, answer: SearchResult | Exception) -> None:
        self.hinting = False
        self._seek_hint()
        if state.key != self.seating.game.state.key or self._held:
            return
        if isinstance(answer, Exception):
            self.notice = f"There is no hint: {answer}"
        else:
            self._hint = state.key, answer.move
            self.notice = self.seating.hint_text(state, answer)
        self._changed()

    def _run(self, text: str) -> None:
        word, _ = split_command(text)
        if word == "quit":
            self.exit()
        elif word == "theme":
            self.action_next_theme()
        elif word == "hint":
            self._hint_wanted = self.seating.position_to_play()
            self.notice = "Looking for a hint…"
            self._seek_hint()
        else:
            self.notice = self.seating.command(text)

    def action_command(self, text: str) -> None:
        held, self._held = self._held, None
        self.typed = self.notice = ""
        answer = text.strip().lower()
        try:
            if held and answer in ("y", "yes", "n", "no"):
                if answer.startswith("y"):
                    self._run(held)
            elif question := self.seating.question(text):
                self._held, self.notice = text, f"{question} Type y or n, and Enter."
            else:
                self._run(text)
        except ValueError as error:
            self.notice = str(error)
        self._changed()

    def action_begin(self, word: str) -> None:
        """Starts a command that the user completes."""
        self._held, self.typed = None, f"{word} {self.seating.file_name * (word == 'save')}"
        what = "a file" if word == "save" else "a file, a link or a list of moves"
        self.notice = f"Name {what} and press Enter, or press Escape."
        self._changed()

    def action_next_theme(self) -> None:
        index = THEMES.index(self.theme) if self.theme in THEMES else -1
        self.theme = THEMES[(index + 1) % len(THEMES)]

    def on_click(self, event: events.Click) -> None:
        board = self.query_one(BoardView)
        if event.widget is board:
            piece = board.piece_at(event.screen_x - board.region.x, event.screen_y - board.region.y)
            if piece and piece.cell:
                self.action_command(self.seating.name_of(piece.cell))

    def on_paste(self, event: events.Paste) -> None:
        self.typed = (self.typed + " ".join(event.text.splitlines()))[:MAX_TYPED]
        self._changed()

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter" and self.typed:
            self.action_command(self.typed)
        elif event.key == "backspace":
            self.typed = self.typed[:-1]
        elif event.key == "escape":
            self._held, self.typed, self.notice = None, "", ""
        elif event.is_printable and event.character:
            self.typed = (self.typed + event.character)[:MAX_TYPED]
        else:
            return
        self._changed()
