"""What the commands that take a game record share."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hexzero.base.errors import InputError
from hexzero.cli import options
from hexzero.cli.evaluate import progress_bar
from hexzero.games import GAMES, describe, traits
from hexzero.records.files import read_record
from hexzero.records.record import Record

SECONDS_BETWEEN_LINES = 3.0


def add_record_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="SGF, HTTTX, JSON from PlayHex or the HeXO site, a HexWorld or trmph link, or a list "
        "of moves: in a file, as the argument itself, or on standard input (-)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    group = parser.add_argument_group("record")
    group.add_argument(
        "--move",
        type=options.bounded(int, 0, 1_000_000),
        metavar="N",
        help="take the position after move N (in HeXO, turn N), as the record numbers them",
    )
    group.add_argument(
        "--pick",
        type=options.bounded(int, 1, 1_000_000_000),
        metavar="N",
        help="which game of a collection, from 1 (default: the first that is not broken)",
    )
    group.add_argument("--game", choices=list(GAMES), help="that a list of moves is of")
    group.add_argument("--size", type=int, metavar="N", help="of the board, for a list of moves")


def chosen_record(args: argparse.Namespace) -> Record:
    record = read_record(args.file, args.size, args.game, args.pick)
    board = traits(record.start).board
    if args.game not in (None, record.start.game) or args.size not in (None, board and board.size):
        raise InputError(
            f"the record is of {describe(record.start)}: --game and --size are for a list of moves"
        )
    return record if args.move is None else record.through(args.move)


@contextmanager
def shown_progress(activity: str) -> Iterator[Callable[[int, int], None]]:
    """On standard error: a bar on a terminal, and elsewhere a line every few seconds."""
    last = time.monotonic()
    with progress_bar() as bar:
        task = bar.add_task(activity, total=None)

        def show(done: int, total: int) -> None:
            nonlocal last
            bar.update(task, completed=done, total=total)
            if bar.disable and time.monotonic() - last >= SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                print(f"{activity}: {done} of {total} positions", file=sys.stderr, flush=True)

        yield show
