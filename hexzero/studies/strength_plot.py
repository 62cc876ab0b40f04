"""Elo against compute: a line for each setting, with a band over its seeds."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from hexzero.studies.rows import COMPUTE, Row

Table = NDArray[np.float64]  # a run's checkpoints: compute, Elo, and the interval's two ends

_MARKERS = {"at least": "^", "at most": "v", None: "."}


def line_and_band(runs: Sequence[Table]) -> Table:
    """Compute, the mean Elo, and the band's ends: the runs' range, or one run's interval.

    Runs save at different moments, so each is interpolated, over the span that all of them cover.
    """
    if len(runs) == 1:
        return runs[0]
    begin, end = max(run[0, 0] for run in runs), min(run[0, -1] for run in runs)
    if begin <= end:
        at = np.unique(np.concatenate([run[0] for run in runs]).clip(begin, end))
        elo = np.array([np.interp(at, run[0], run[1]) for run in runs])
    else:  # as with one checkpoint of each
        at = np.array([np.mean([run[0, -1] for run in runs])])
        elo = np.array([run[1, -1:] for run in runs])
    return np.array([at, elo.mean(0), elo.min(0), elo.max(0)])


def plot_strength(rows: Sequence[Row], compute: str, anchor: str) -> Figure:
    """Players that are not of a run are level lines."""
    settings: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        if row.run:
            settings.setdefault(row.label, {}).setdefault(row.run, []).append(row)
    figure = Figure(figsize=(8, 4.2 + 0.2 * len(settings)), layout="constrained")
    axes, lines, names = figure.subplots(), [], []
    for index, (label, runs) in enumerate(settings.items()):
        colour, style = f"C{index % 10}", ("-", "--", "-.")[index // 10 % 3]
        tables = [
            np.array(sorted((getattr(r, compute), r.elo, r.low, r.high) for r in run), float).T
            for run in runs.values()
        ]
        at, mean, low, high = line_and_band(tables)
        lines += axes.plot(at, mean, style, color=colour, marker="o" * (len(at) == 1))
        axes.fill_between(at, low, high, color=colour, alpha=0.2, linewidth=4 * (len(at) == 1))
        band = f"range of {len(runs)} seeds" if len(runs) > 1 else "95% interval"
        names.append(f"{label[-80:]} ({band})")
        for row in (row for run in runs.values() for row in run):
            axes.scatter(getattr(row, compute), row.elo, color=colour, marker=_MARKERS[row.bound])
    for row in rows:
        if not row.run:
            axes.axhline(row.elo, color="#777", linestyle=":", linewidth=1)
            name = axes.text(0.99, row.elo, row.label[-48:], size=8, ha="right", va="bottom")
            name.set(transform=axes.get_yaxis_transform(), color="#555", parse_math=False)
    for text in figure.legend(lines, names, loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    axes.set_xlabel(COMPUTE[compute])
    axes.set_ylabel(f"Elo above {anchor[-48:]}", parse_math=False)
    axes.grid(alpha=0.3)
    return figure
