"""The board of the terminal game."""

from collections.abc import Callable

from rich.color import Color
from rich.style import Style
from rich.text import Text
from textual.widgets import Static

from hexzero._core import State
from hexzero.games import Move, traits
from hexzero.games.moves import move_text
from hexzero.games.text_board import Piece, board_rows

HINT_STYLE = Style(color="#000000", bgcolor="#5fd787", bold=True)


def _side_style(colour: str) -> Style:
    """A side's colour is a background, so that black and white both show in any theme."""
    red, green, blue = Color.parse(colour).get_truecolor()
    ink = "#000000" if 0.3 * red + 0.59 * green + 0.11 * blue > 150 else "#ffffff"
    return Style(color=ink, bgcolor=colour, bold=True)


class BoardView(Static):
    DEFAULT_CSS = "BoardView { width: auto; background: #c9b583; color: #3d3420; }"

    def show(
        self,
        state: State,
        last: Move | None,
        hint: Move | None = None,
        name: Callable[[Move], str] = move_text,
    ) -> None:
        self.rows, winning = board_rows(state, last, name), set(state.winning_stones())
        styles = [_side_style(colour) for colour in traits(state).colours]
        text = Text(no_wrap=True)
        for row in self.rows:
            for piece in row:
                if piece.cell is None:
                    text.append(piece.text, None if piece.side is None else styles[piece.side])
                elif piece.side is not None:
                    mark = "★" if piece.cell in winning else piece.text[1]
                    shape = f"[{mark}]" if piece.cell == last else f" {mark} "
                    text.append(shape, styles[piece.side]).append(" ")
                elif piece.cell == hint:
                    text.append(" ? ", HINT_STYLE).append(" ")
                else:
                    text.append(" ∘  " if piece.shaded else " ·  ")
            text.append("\n")
        text.rstrip()
        self.update(text)

    def piece_at(self, x: int, y: int) -> Piece | None:
        for piece in self.rows[y] if 0 <= y < len(self.rows) else []:
            if 0 <= x < len(piece.text):
                return piece
            x -= len(piece.text)
        return None
