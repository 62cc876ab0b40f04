"""Training's live display, or plain lines when the output is not a terminal."""

import os
import shlex
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from hexzero.base.errors import RunError
from hexzero.config import TrainConfig
from hexzero.evaluation.arena import score_line
from hexzero.games import describe
from hexzero.recipes.overrides import resume_command
from hexzero.runs.manifest import label_of, named_by
from hexzero.training.callbacks import Callback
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
    def __init__(self, config: TrainConfig, live: Live, overrides: Sequence[str]) -> None:
        self._config, self._live, self._label = config, live, label_of(named_by(overrides))
        self._shown: float | None = None

    def __call__(self, status: Status) -> None:
        config, counters, terminal = self._config, status.counters, self._live.console.is_terminal
        if self._shown is None:
            print(f"Training on {describe(config.game.start())} in {status.run_dir}")
            if self._label:
                print(f"Settings: {self._label}")
            print(f"Device: {status.device}")
            if config.evaluation.share:
                print(f"Scores along the way: {status.scoring}")
            print(f"Curves: tensorboard --logdir {shlex.quote(str(status.run_dir))}", flush=True)
        elif time.monotonic() - self._shown < (0.5 if terminal else 15) and (
            status.activity == "training" or not terminal
        ):
            return
        self._shown = time.monotonic()
        totals = f"{_clock(counters.seconds)}  step {counters.step:,}  {counters.games:,} games"
        totals += f"  playing {status.playing}" * bool(status.playing)
        figures = "  ".join(f.format(status.latest[k]) for k, f in _FIGURES if k in status.latest)
        if "elo/rating" in status.latest:
            figures += f" ({counters.step - counters.measured_step:,} steps ago)"
        if not terminal:
            print(f"{totals}  {figures}", flush=True)
            return
        bar = ProgressBar(1, status.spent)
        heading = Text(f"{totals}  {status.activity}", style="bold")
        self._live.update(Group(bar, Text(), heading, Text(figures)), refresh=True)


def _summary(config: TrainConfig, status: Status) -> Iterator[str]:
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
        yield f"Objective ({climb.search}): {climb.score:.3f}, last {score:.2f} against {rung}"
        yield f"Score against heuristic ({status.final_scoring}): {score_line(match)}"


def _require_learning(config: TrainConfig, status: Status) -> None:
    counters, needed = status.counters, config.replay.min_positions
    if counters.step or config.max_steps == 0 or status.signal:
        return
    cause = f"too few for replay.min_positions={needed}"
    if counters.positions >= needed:
        cause = "which had not yet been trained on (see learner.reuse and learner.batch_size)"
    raise RunError(
        f"nothing was learned: the run ended before its first step, after {counters.seconds:.1f} s "
        f"and {counters.positions} positions, {cause}. Give it longer with: "
        f"{resume_command(status.run_dir, config.user_modules())} max_minutes=M"
    )


def train_and_report(
    config: TrainConfig,
    callbacks: Sequence[Callback] = (),
    overrides: Sequence[str] = (),
    progress: bool = True,
) -> Status:
    # A notebook asks for colours, but cannot redraw lines.
    console = Console(force_terminal=progress and sys.stdout.isatty(), force_jupyter=False)
    live = Live(console=console, auto_refresh=False, transient=True)
    show = _Display(config, live, overrides) if progress else lambda _: None
    live.start()
    try:
        status = train(config, show, callbacks=callbacks, overrides=overrides)
    finally:
        with suppress(OSError):  # the terminal has closed
            live.stop()
    _require_learning(config, status)
    if progress:
        with suppress(OSError) if status.signal else nullcontext():
            print(*_summary(config, status), sep="\n", flush=True)
    return status


def train_with_display(config: TrainConfig, overrides: Sequence[str] = ()) -> Status:
    """Exits if a signal stopped the run."""
    status = train_and_report(config, overrides=overrides)
    if status.signal in (signal.SIGHUP, signal.SIGPIPE):
        # Python's last flush would fail too, and change the exit status.
        sys.stdout = Path(os.devnull).open("w")  # noqa: SIM115
    if status.signal:
        sys.exit(128 + status.signal)
    return status
