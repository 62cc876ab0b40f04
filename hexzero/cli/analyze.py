"""hexzero analyze"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hexzero.base.errors import InputError
from hexzero.base.storage import check_output
from hexzero.cli import options
from hexzero.cli.records import add_record_options, chosen_record, shown_progress
from hexzero.evaluation.analysis import GameAnalysis, chance_text, mistake_text
from hexzero.games import GAMES, describe, traits
from hexzero.records.controller import position_status, result_text
from hexzero.records.files import format_record, record_suffix, write_record
from hexzero.records.record import Record


def add_commands(commands: options.Commands) -> None:
    about = options.help_text(
        "Gives the chance of winning and the best moves through a game, its worst mistakes, and "
        "the best line from its last position.",
        [
            "hexzero analyze game.sgf --plot game.png --annotate notes.sgf",
            "hexzero analyze 'https://hexworld.org/board/#9c1,b3:se5f3d4' --move 3",
            "hexzero analyze 'c2 swap d4 c5' --size 7 --json",
        ],
        "With --move, only that position is searched, unless --plot or --annotate needs the game "
        "that led to it.",
    )
    parser = commands.add_parser("analyze", help="best moves and mistakes of a game", **about)
    add_record_options(parser)
    parser.add_argument(
        "--player",
        default="pretrained",
        metavar="PLAYER",
        help="who judges: pretrained (the default), a checkpoint, a run or uct:N",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the winning chance in a .png, .svg or .pdf"
    )
    parser.add_argument(
        "--annotate",
        type=Path,
        metavar="FILE",
        help="write the game with chances and better lines, as SGF or for HeXO as HTTTX",
    )
    parser.add_argument("--force", action="store_true", help="replace files that are already there")
    options.add_player_options(parser, simulations=200)
    parser.set_defaults(run=run)


def _print_row(label: object, side: str, played: str, entry: dict[str, Any]) -> None:
    best = " ".join(entry["written"]["candidates"][:3])
    line = f"{label:>4}  {side:5}  {played:9}  {chance_text(entry['value'], entry['proven']):>6}"
    mark = f"blunder, loses {entry['loss'] / 2:.0%}" if entry.get("blunder") else ""
    print(f"{line}  {best:28}  {mark}".rstrip())


def _print_report(record: Record, summary: dict[str, Any]) -> None:
    sides = GAMES[summary["game"]].sides
    unit = "turn" if traits(record.start).stones_a_turn > 1 else "move"
    names = " against ".join(map(repr, record.names)) + ", " if all(record.names) else ""
    print(f"{names}{describe(record.start)}. Chances are those of the side to move.")
    print(f"{unit}  side   played     chance  best moves")
    for row in summary["moves"]:
        _print_row(row["written"]["number"], sides[row["player"]], row["written"]["move"], row)
    if summary["to_move"] is not None:
        _print_row("next", sides[summary["to_move"]], "", summary)
        written = summary["written"]
        print(f"Best line from {unit} {written['number']}: {' '.join(written['pv'])}")
    if record.over:
        print(f"{result_text(record) or position_status(record.final())}.")
    if summary["mistakes"]:
        print("Worst mistakes:")
    for row in summary["mistakes"]:
        print(f"  {unit} {row['written']['number']}, {sides[row['player']]}: {mistake_text(row)}")


def _check_outputs(args: argparse.Namespace, record: Record) -> None:
    """Before the long work, so that a slip does not waste it."""
    if args.plot:
        from hexzero.plots import check_picture_path

        check_picture_path(args.plot)
    if args.annotate:
        if args.annotate.suffix.lower() != (suffix := record_suffix(record)):
            game = describe(record.start)
            raise InputError(f"{args.annotate}: a record of {game} needs a name in {suffix}")
        format_record(record)  # some positions cannot be written
    for path in filter(None, (args.plot, args.annotate)):
        check_output(path, args.force, [args.file, args.player])


def run(args: argparse.Namespace) -> None:
    record = chosen_record(args)
    _check_outputs(args, record)
    first = len(record.moves) if args.move is not None and not (args.plot or args.annotate) else 0
    with ExitStack() as stack:
        [player] = options.open_players([args.player], args, stack, record.start.game)
        progress = stack.enter_context(shown_progress("analysing"))
        analysis = GameAnalysis(record, player, progress, first)
    if args.json:
        options.print_json(analysis.summary())
    else:
        _print_report(record, analysis.summary())
    if args.annotate:
        write_record(analysis.annotated(), args.annotate)
    if args.plot:
        from hexzero.plots import save_figure

        save_figure(analysis.figure(), args.plot)
