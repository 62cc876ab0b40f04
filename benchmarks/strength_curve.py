"""Plots a run's strength against training minutes: strength_curve.py RUN_DIR PICTURE"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import hexzero
from hexzero.evaluation.tournament import expand_runs, round_robin
from hexzero.games import describe
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.device import use_threads
from hexzero.plots import save_figure

CHECKPOINTS, GAMES, SIMULATIONS = 7, 60, 8


def main(run_dir: str, picture: str) -> None:
    use_threads(1)
    # The untrained network loses every game, so it has no rating to plot.
    paths = expand_runs([run_dir], CHECKPOINTS)[1:]
    minutes = {path: load_checkpoint(path)[1]["minutes"] for path in paths}
    players = {path: hexzero.load_player(path, simulations=SIMULATIONS) for path in paths}
    start = players[paths[0]].start
    ratings, _ = round_robin(players, paths[0], start, GAMES)
    ratings.sort(key=lambda rating: minutes[rating.name])

    figure = Figure(figsize=(6.4, 3.2), dpi=110, layout="constrained")
    axes, times = figure.subplots(), [minutes[rating.name] for rating in ratings]
    axes.plot(times, [rating.elo for rating in ratings], marker="o")
    axes.fill_between(times, *zip(*(rating.interval for rating in ratings), strict=True), alpha=0.2)
    axes.set(xlabel="minutes of training", ylabel=f"Elo above minute {times[0]:.0f}", xlim=0)
    axes.set_title(f"{describe(start)} from random weights, with 95% intervals", size=10)
    axes.grid(alpha=0.3)
    save_figure(figure, Path(picture))
    for time, rating in zip(times, ratings, strict=True):
        print(f"{time:5.1f} min {rating.elo:+5.0f}", *(f"{end:+.0f}" for end in rating.interval))


if __name__ == "__main__":
    main(*sys.argv[1:])
