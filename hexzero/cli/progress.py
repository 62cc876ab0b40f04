"""Training's live display, or plain lines when the output is not a terminal."""

import shlex
import sys
import time

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from hexzero.cli.evaluate import score_line
from hexzero.config import TrainConfig
from hexzero.games import describe
from hexzero.training.trainer import Status, train

_FIGURES = (
    ("loss/policy", "policy loss {:.2f}"),
    ("value/accuracy", "value accuracy {:.0%}"),
    ("throughput/evaluations_per_s", "{:,.0f} evaluations/s"),
    ("heuristic/score", "against heuristic {:.2f}"),
    ("elo/rating", "Elo {:+.0f}"),
)


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class _Display:
    def __init__(self, config: TrainConfig, live: Live) -> None:
        self._config, self._live = config, live
        self._shown: float | None = None

    def __call__(self, status: Status) -> None:
        config, counters, terminal = self._config, status.counters, self._live.console.is_terminal
        if self._shown is None:
            print(f"Training on {describe(config.game.start())} in {status.run_dir}")
            print(f"Device: {status.device}")
            print(f"Curves: tensorboard --logdir {shlex.quote(str(status.run_dir))}", flush=True)
        elif time.monotonic() - self._shown < (0.5 if terminal else 15) and (
            status.activity == "training" or not terminal
        ):
            return
        self._shown = time.monotonic()
        totals = f"{_clock(counters.seconds)}  step {counters.step:,}  {counters.games:,} games"
        figures = "  ".join(f.format(status.latest[k]) for k, f in _FIGURES if k in status.latest)
        if not terminal:
            print(f"{totals}  {figures}", flush=True)
            return
        done = max(
            counters.seconds / 60 / (config.max_minutes or float("inf")),
            counters.step / (config.max_steps or float("inf")),
        )
        heading = Text(f"{totals}  {status.activity}", style="bold")
        self._live.update(Group(ProgressBar(1, done), Text(), heading, Text(figures)), refresh=True)


def train_with_display(config: TrainConfig) -> None:
    with Live(console=Console(), auto_refresh=False, transient=True) as live:
        status = train(config, _Display(config, live))
    counters = status.counters
    print(
        f"{counters.step:,} steps on {counters.games:,} games in {_clock(counters.seconds)}. "
        f"Checkpoint: {status.checkpoint}"
    )
    if status.signal:
        print(f"Stopped. Continue with: hexzero train resume={shlex.quote(str(status.run_dir))}")
        sys.exit(128 + status.signal)
    if match := status.final_match:
        simulations = config.evaluation.final_simulations
        print(f"Score against heuristic at {simulations} simulations: {score_line(match)}")
