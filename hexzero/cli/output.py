"""What commands give back: errors, progress, JSON and files."""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import progress
from rich.console import Console

from hexzero.base.errors import Fault, InputError, RunError
from hexzero.base.storage import check_output
from hexzero.cli.options import set_up_networks
from hexzero.evaluation.scoring import Progress

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SECONDS_BETWEEN_LINES = 3.0


@contextmanager
def reported_errors() -> Iterator[None]:
    """Turns an error that the user can mend into one line and a failing exit status."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (ValueError, OSError, RunError, Fault) as error:
        if os.environ.get("HEXZERO_TRACEBACK"):
            raise
        sys.exit(f"hexzero: error: {error}")


@contextmanager
def shown_progress(activity: str, lines: bool = True) -> Iterator[Progress]:
    """On standard error: a bar on a terminal, and elsewhere `lines`, every few seconds."""
    last, hidden = time.monotonic(), not sys.stderr.isatty()
    with progress.Progress(console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task(activity, total=None)

        def show(done: int, total: int) -> None:
            nonlocal last
            bar.update(task, completed=done, total=total)
            if hidden and lines and time.monotonic() - last >= SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                print(f"{activity}: {done} of {total} positions", file=sys.stderr, flush=True)

        yield show


@contextmanager
def watching(threads: int, folder: Path | None = None) -> Iterator[Progress]:
    """A `progress` for scoring players. Its first call comes once the input has been checked."""
    with shown_progress("playing", lines=False) as bar:

        def show(done: int, total: int) -> None:
            if not done:
                set_up_networks(threads)
                if folder:
                    folder.mkdir(parents=True, exist_ok=True)
            bar(done, total)

        yield show


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))


def print_result(args: argparse.Namespace, result: Any) -> None:
    """One that has a `summary()` for --json."""
    if args.json:
        print_json(result.summary())
    else:
        print(result)


def check_files(args: argparse.Namespace, other: Path | None, inputs: Sequence[str | None]) -> None:
    """--plot's and one `other`, before the long work, so that a slip does not waste it."""
    if args.plot:
        from hexzero.plots import check_picture_path

        check_picture_path(args.plot)
        if other and os.path.realpath(other) == os.path.realpath(args.plot):
            raise InputError(f"--plot and another output name the same file, {other}")
    for path in filter(None, (other, args.plot)):
        check_output(path, args.force, filter(None, inputs))


def save_plot(args: argparse.Namespace, draw: Callable[[], "Figure"]) -> None:
    if args.plot:
        from hexzero.plots import save_figure

        save_figure(draw(), args.plot)
