"""Where everything on a board lies, for every picture of one, and the SVG that notebooks show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from hexzero._core import State
from hexzero.games import Move, traits
from hexzero.games.declaration import Board
from hexzero.games.moves import cell_name, coordinates

Point = tuple[float, float]

CELL_COLOUR, LINE_COLOUR, HEAT_COLOUR = "#e3d3ab", "#a89c7e", "#1b9e4b"
OUTLINE_COLOUR = "#444"  # of stones and edges, so that white ones show

# Cells are one unit apart, with a corner at the top. y grows downwards.
RADIUS = 1 / math.sqrt(3)
_CORNERS = [
    (RADIUS * math.cos(math.radians(60 * k - 30)), RADIUS * math.sin(math.radians(60 * k - 30)))
    for k in range(7)
]
# The side between corners k and k + 1 faces this direction.
_DIRECTIONS = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]


def centre(q: float, r: float) -> Point:
    return q + r / 2, r * 1.5 * RADIUS


def corners(at: Point) -> list[Point]:
    return [(at[0] + x, at[1] + y) for x, y in _CORNERS]


@dataclass
class Scene:
    cells: dict[Move, Point]
    # Lines with the player whose edge each is, or None for a border that is nobody's.
    borders: list[tuple[Point, Point, int | None]] = field(default_factory=list)
    labels: list[tuple[Point, str]] = field(default_factory=list)

    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, with a margin."""
        xs, ys = zip(*self.cells.values(), *(at for at, _ in self.labels), strict=True)
        return min(xs) - 0.8, min(ys) - 0.8, max(xs) + 0.8, max(ys) + 0.8


def _board_scene(board: Board) -> Scene:
    size = board.size
    scene = Scene({cell_name(x, y): centre(x, y) for y in range(size) for x in range(size)})
    for cell, at in scene.cells.items():
        x, y = coordinates(cell)
        points = corners(at)
        for k, (dx, dy) in enumerate(_DIRECTIONS):
            off_end, off_side = not 0 <= y + dy < size, not 0 <= x + dx < size
            a, b = points[k], points[k + 1]
            if (off_end or off_side) and not board.edges:
                scene.borders.append((a, b, None))
            elif off_end and off_side:  # the two obtuse corners belong to both players
                middle = (a[0] + b[0]) / 2, (a[1] + b[1]) / 2
                scene.borders += [(a, middle, 0), (middle, b, 1)]
            elif off_end or off_side:
                scene.borders.append((a, b, int(off_side)))
            elif k < 3 and board.region_of(cell_name(x + dx, y + dy)) != board.region_of(cell):
                scene.borders.append((a, b, None))
    scene.borders.sort(key=lambda border: border[2] is not None)
    for i in range(size):
        scene.labels += [(centre(i, -1.1), cell_name(i, 0)[0]), (centre(-1.15, i), str(i + 1))]
    return scene


def scene_of(state: State, reach: int = 3) -> Scene:
    """The whole board, or if there is none the cells within `reach` of a stone."""
    if board := traits(state).board:
        return _board_scene(board)
    reach = min(reach, traits(state).reach)
    span = range(-reach, reach + 1)
    ball = [(dq, dr) for dq in span for dr in span if abs(dq + dr) <= reach]
    cells = {(q + dq, r + dr) for q, r in map(coordinates, state.stones()) for dq, dr in ball}
    return Scene({cell: centre(*cell) for cell in sorted(cells)})


def heat_shares(heat: Mapping[Move, float] | None) -> dict[Move, float]:
    """Opacity for each move. The square root keeps second choices visible."""
    top = max((heat or {}).values(), default=0) or 1
    return {move: math.sqrt(max(value, 0) / top) for move, value in (heat or {}).items()}


def to_svg(state: State, heat: Mapping[Move, float] | None = None) -> str:
    scene, stones, shares = scene_of(state), state.stones(), heat_shares(heat)
    winning, colours = set(state.winning_stones()), traits(state).colours
    left, top, right, bottom = scene.bounds()
    parts = []
    for cell, at in scene.cells.items():
        shape = '<polygon points="' + " ".join(f"{x:.2f},{y:.2f}" for x, y in corners(at)) + '"'
        parts.append(f'{shape} fill="{CELL_COLOUR}" stroke="{LINE_COLOUR}" stroke-width=".03"/>')
        if cell in shares:
            parts.append(f'{shape} fill="{HEAT_COLOUR}" opacity="{shares[cell]:.2f}"/>')
        if cell in stones:
            ring, width = ("gold", 0.1) if cell in winning else (OUTLINE_COLOUR, 0.03)
            parts.append(
                f'<circle cx="{at[0]:.2f}" cy="{at[1]:.2f}" r=".4" fill="{colours[stones[cell]]}" '
                f'stroke="{ring}" stroke-width="{width}"/>'
            )
    lines = [(a, b, OUTLINE_COLOUR, 0.06 if s is None else 0.18) for a, b, s in scene.borders]
    lines += [(a, b, colours[side], 0.13) for a, b, side in scene.borders if side is not None]
    for a, b, colour, width in lines:
        parts.append(
            f'<path d="M{a[0]:.2f} {a[1]:.2f}L{b[0]:.2f} {b[1]:.2f}" stroke="{colour}" '
            f'stroke-width="{width}" stroke-linecap="round"/>'
        )
    for (x, y), text in scene.labels:
        parts.append(
            f'<text x="{x:.2f}" y="{y + 0.15:.2f}" font-size=".45" font-family="sans-serif" '
            f'text-anchor="middle" fill="#888">{text}</text>'
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{min(720, 30 * (right - left)):.0f}" '
        f'viewBox="{left:.2f} {top:.2f} {right - left:.2f} {bottom - top:.2f}">'
        f"{''.join(parts)}</svg>"
    )
