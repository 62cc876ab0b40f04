"""What the commands that take a game record share."""

import argparse

from hexzero.base.errors import InputError
from hexzero.cli import options
from hexzero.games import GAMES, describe, traits
from hexzero.records.files import read_record
from hexzero.records.record import Record


def add_record_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="SGF, HTTTX, JSON from PlayHex or the HeXO site, a HexWorld or trmph link, or a list "
        "of moves: in a file, as the argument itself, or on standard input (-)",
    )
    options.add_json(parser)
    group = parser.add_argument_group("record")
    options.add_number(
        group,
        "--move",
        (0, 1_000_000),
        "take the position after move N (in HeXO, turn N), as the record numbers them",
    )
    options.add_number(
        group,
        "--pick",
        (1, 1_000_000_000),
        "which game of a collection, from 1 (default: the first that is not broken)",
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
