"""Training's live display, or plain lines when the output is not a terminal."""

import errno
import shlex
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from hexzero.config.network import GameConfig
from hexzero.config.run import TrainConfig
from hexzero.evaluation import objective
from hexzero.evaluation.arena import score_line
from hexzero.evaluation.scoring import Scoring
from hexzero.games import describe, traits
from hexzero.recipes.overrides import resume_command
from hexzero.runs.manifest import label_of, named_by
from hexzero.training.status import Status

_FIGURES = (
    ("loss/policy", "policy loss {:.2f}"),
    ("value/accuracy", "value accuracy {:.0%}"),
    ("throughput/evaluations_per_s", "{:,.0f} evaluations/s"),
    ("heuristic/score", "against heuristic {:.2f}"),
    ("elo/rating", "Elo {:+.0f}"),
)
# How a write fails once nobody is reading, and the signal that says the same.
_OUTPUT_GONE: dict[int | None, int] = {errno.EPIPE: signal.SIGPIPE, errno.EIO: signal.SIGHUP}


def _playing(game: GameConfig, starts: list[dict[str, Any]]) -> str:
    """As in `7x7, 11x11 swap=false,true`."""
    states = [game.start(**changes) for changes in starts]
    if all(state.options == game.start().options for state in states):
        return describe(states[0])
    sizes = sorted({board.size for state in states if (board := traits(state).board)})
    words = [", ".join(f"{size}x{size}" for size in sizes)]
    for key in sorted({key for changes in starts for key in changes} - {"size"}):
        values = sorted({state.options[key] for state in states})
        words.append(f"{key}={','.join(map(str, values)).lower()}")
    return " ".join(words).strip()


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class Display:
    def __init__(self, config: TrainConfig, overrides: Sequence[str]) -> None:
        # A notebook asks for colours, but cannot redraw lines.
        console = Console(force_terminal=sys.stdout.isatty(), force_jupyter=False)
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._config, self._label = config, label_of(named_by(overrides))
        self._shown: float | None = None
        self._live.start()

    def close(self) -> None:
        with suppress(OSError):  # the terminal has closed
            self._live.stop()

    def show(self, status: Status) -> None:
        """Output that has been closed stops the run as a signal would, so that it saves."""
        try:
            self._print(status)
        except OSError as error:
            if error.errno not in _OUTPUT_GONE:
                raise
            status.signal = status.signal or _OUTPUT_GONE[error.errno]

    def _print(self, status: Status) -> None:
        config, counters, terminal = self._config, status.counters, self._live.console.is_terminal
        if self._shown is None:
            print(f"Training on {describe(config.game.start())} in {status.run_dir}")
            if self._label:
                print(f"Settings: {self._label}")
            print(f"Device: {status.device}")
            if config.evaluation.share:
                print(f"Scores along the way: {Scoring(config.evaluation.simulations)}")
            print(f"Curves: tensorboard --logdir {shlex.quote(str(status.run_dir))}", flush=True)
        elif time.monotonic() - self._shown < (0.5 if terminal else 15) and (
            status.activity == "training" or not terminal
        ):
            return
        self._shown = time.monotonic()
        totals = f"{_clock(counters.seconds)}  step {counters.step:,}  {counters.games:,} games"
        if status.starts:
            totals += f"  playing {_playing(config.game, status.starts)}"
        figures = "  ".join(f.format(status.latest[k]) for k, f in _FIGURES if k in status.latest)
        if "elo/rating" in status.latest:
            figures += f" ({counters.step - counters.measured_step:,} steps ago)"
        if not terminal:
            print(f"{totals}  {figures}", flush=True)
            return
        bar = ProgressBar(1, status.spent)
        heading = Text(f"{totals}  {status.activity}", style="bold")
        self._live.update(Group(bar, Text(), heading, Text(figures)), refresh=True)


def summary(config: TrainConfig, status: Status) -> Iterator[str]:
    counters = status.counters
    yield (
        f"{counters.step:,} steps on {counters.games:,} games in {_clock(counters.seconds)}. "
        f"Checkpoint: {status.checkpoint}"
    )
    if status.signal:
        command = resume_command(status.run_dir, config.user_modules())
        yield f"Stopped. Continue with: {command}"
    elif (match := status.final_match) and (climb := status.final_climb):
        rung, score = [*climb.scores.items()][-1]
        climbing, final = map(Scoring, (objective.SIMULATIONS, config.evaluation.final_simulations))
        yield f"Objective ({climbing}): {climb.score:.3f}, last {score:.2f} against {rung}"
        yield f"Score against heuristic ({final}): {score_line(match)}"
