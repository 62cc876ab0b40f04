"""Matplotlib pictures of boards. Figures are made without pyplot, so no display is needed."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import hexzero.drawing as drawing
from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.base.storage import write_atomically
from hexzero.games import Move, traits

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def draw_board(axes: Axes, state: State, policy: Mapping[Move, float] | None = None) -> None:
    """The policy is drawn as a tint, with its largest entries in percent."""
    scene, shares = drawing.scene_of(state), drawing.heat_shares(policy)
    shapes = [drawing.corners(at) for at in scene.cells.values()]
    tints = [to_rgba(drawing.HEAT_COLOUR, 0.85 * shares.get(cell, 0)) for cell in scene.cells]
    axes.add_collection(PolyCollection(shapes, facecolors=drawing.CELL_COLOUR))
    axes.add_collection(
        PolyCollection(shapes, facecolors=tints, edgecolors=drawing.LINE_COLOUR, linewidths=0.5)
    )
    stones, colours = state.stones(), traits(state).colours
    axes.add_collection(
        PatchCollection(
            [Circle(scene.cells[cell], 0.4) for cell in stones],
            facecolors=[colours[side] for side in stones.values()],
            edgecolors=drawing.OUTLINE_COLOUR,
            linewidths=0.5,
        )
    )
    lines = [((a, b), drawing.OUTLINE_COLOUR, 1.2 if s is None else 4) for a, b, s in scene.borders]
    lines += [((a, b), colours[side], 3) for a, b, side in scene.borders if side is not None]
    if lines:
        ends, shades, widths = zip(*lines, strict=True)
        axes.add_collection(
            LineCollection(ends, colors=shades, linewidths=widths, capstyle="round")
        )
    for at, text in scene.labels:
        axes.text(*at, text, ha="center", va="center", fontsize=7, color="#777")
    for move, share in sorted((policy or {}).items(), key=lambda item: -item[1])[:5]:
        if move in scene.cells and share >= 0.03:
            axes.text(*scene.cells[move], f"{100 * share:.0f}", ha="center", va="center", size=8)
    left, top, right, bottom = scene.bounds()
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()


def render(figure: Figure, kind: str = "png") -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=kind)
    return data.getvalue()


def check_picture_path(path: Path) -> None:
    """Call before long work, so that a slip does not waste it."""
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in {', '.join(PICTURE_SUFFIXES)}")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")


def save_figure(figure: Figure, path: Path) -> None:
    check_picture_path(path)
    write_atomically(path, render(figure, path.suffix[1:].lower()))


def boards_figure(
    panels: Sequence[tuple[str, State, Mapping[Move, float]]], columns: int
) -> Figure:
    """Each is a title, a position and its policy."""
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(4.5 * columns, 3.4 * rows), layout="constrained")
    for index, (title, state, policy) in enumerate(panels, 1):
        draw_board(axes := figure.add_subplot(rows, columns, index), state, policy)
        axes.set_title(title, size=10, parse_math=False)
    return figure


def policy_figure(state: State, policies: Mapping[str, Mapping[Move, float]]) -> Figure:
    """One position several times over, each with a titled policy."""
    return boards_figure([(title, state, each) for title, each in policies.items()], len(policies))
