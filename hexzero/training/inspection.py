"""Looking at a finished or running run from Python."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hexzero.base.errors import InputError
from hexzero.training.curves import read_curves


def latest_run(*folders: str | Path) -> Path:
    """The run that HEXZERO_RUN names, or else the newest one under `folders`."""
    if named := os.environ.get("HEXZERO_RUN"):
        return Path(named)
    manifests = [path for folder in folders for path in Path(folder).rglob("run.json")]
    if not manifests:
        raise InputError("there is no run yet: start one with `make train`, or set HEXZERO_RUN")
    return max(manifests, key=lambda path: path.stat().st_mtime).parent


def plot_curves(run_dir: str | Path, tags: Sequence[str]) -> Figure:
    """Each tag against minutes of training, with its interval if it has one."""
    curves = read_curves(run_dir)
    if missing := [tag for tag in tags if tag not in curves]:
        raise InputError(f"{run_dir} has no curve {missing[0]}; it has {', '.join(sorted(curves))}")
    clock = np.array([(0, 0), *curves["progress/minutes"]]).T
    columns = min(2, len(tags))
    rows = -(-len(tags) // columns)
    figure = Figure(figsize=(5 * columns, 2.8 * rows), layout="constrained")
    for index, tag in enumerate(tags, 1):
        axes = figure.add_subplot(rows, columns, index)
        steps, values = np.array(curves[tag]).T
        minutes = np.interp(steps, *clock)
        axes.plot(minutes, values, marker="." if len(values) < 60 else "")
        for end in ("low", "high"):
            limits = dict(curves.get(f"{tag}_{end}", []))
            edge = [limits.get(step, np.nan) for step in steps]
            axes.fill_between(minutes, values, edge, color="C0", alpha=0.2, linewidth=0)
        axes.set(title=tag, xlabel="minutes")
        axes.grid(alpha=0.3)
    return figure
