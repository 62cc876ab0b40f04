"""Rows as plain text in columns."""

import io
from collections.abc import Collection, Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def table(rows: Iterable[Sequence[object]], left: Collection[int] = (0,)) -> str:
    """The first row is the heading. Columns are set to the right, but for those in `left`.

    No cell is read as markup, cut or wrapped, however narrow the terminal is.
    """
    cells = [[Text(str(cell)) for cell in row] for row in rows]
    columns = (Column(justify="left" if i in left else "right") for i in range(len(cells[0])))
    grid = Table.grid(*columns, padding=(0, 2))
    for row in cells:
        grid.add_row(*row)
    text = io.StringIO()
    Console(file=text, width=10**6, height=1, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
