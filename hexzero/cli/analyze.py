"""hexzero analyze"""

import argparse
from pathlib import Path
from typing import Any

from hexzero.base.errors import InputError
from hexzero.base.tables import table
from hexzero.cli import options, output
from hexzero.cli.records import add_record_options, chosen_record
from hexzero.evaluation.analysis import GameAnalysis, chance_text, mistake_text
from hexzero.games import GAMES, describe, traits
from hexzero.records.controller import position_status, result_text
from hexzero.records.files import format_record, record_suffix, write_record
from hexzero.records.record import Record


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "analyze",
        run,
        "best moves and mistakes of a game",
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
    add_record_options(parser)
    parser.add_argument(
        "--player",
        default="pretrained",
        metavar="PLAYER",
        help="who judges: pretrained (the default), a checkpoint, a run or uct:N",
    )
    parser.add_argument(
        "--annotate",
        type=Path,
        metavar="FILE",
        help="write the game with chances and better lines, as SGF or for HeXO as HTTTX",
    )
    options.add_plot_option(parser, "the winning chance")
    options.add_player_options(parser, simulations=200)


def _row(label: object, side: str, played: str, entry: dict[str, Any]) -> list[object]:
    best = " ".join(entry["written"]["candidates"][:3])
    mark = f"blunder, loses {entry['loss'] / 2:.0%}" if entry.get("blunder") else ""
    return [label, side, played, chance_text(entry["value"], entry["proven"]), best, mark]


def _print_report(record: Record, summary: dict[str, Any]) -> None:
    sides = GAMES[summary["game"]].sides
    unit = traits(record.start).unit
    names = " against ".join(map(repr, record.names)) + ", " if all(record.names) else ""
    print(f"{names}{describe(record.start)}. Chances are those of the side to move.")
    rows: list[list[object]] = [[unit, "side", "played", "chance", "best moves", ""]]
    for row in summary["moves"]:
        rows.append(
            _row(row["written"]["number"], sides[row["player"]], row["written"]["move"], row)
        )
    if summary["to_move"] is not None:
        rows.append(_row("next", sides[summary["to_move"]], "", summary))
    print(table(rows, left=(1, 2, 4, 5)))
    if summary["to_move"] is not None:
        written = summary["written"]
        print(f"Best line from {unit} {written['number']}: {' '.join(written['pv'])}")
    if record.over:
        print(f"{result_text(record) or position_status(record.final())}.")
    if summary["mistakes"]:
        print("Worst mistakes:")
    for row in summary["mistakes"]:
        print(f"  {unit} {row['written']['number']}, {sides[row['player']]}: {mistake_text(row)}")


def run(args: argparse.Namespace) -> None:
    record = chosen_record(args)
    if args.annotate:
        if args.annotate.suffix.lower() != (suffix := record_suffix(record)):
            game = describe(record.start)
            raise InputError(f"{args.annotate}: a record of {game} needs a name in {suffix}")
        format_record(record)  # some positions cannot be written
    output.check_files(args, args.annotate, [args.file, args.player])
    first = len(record.moves) if args.move is not None and not (args.plot or args.annotate) else 0
    with (
        options.open_players([args.player], args, record.start.game) as [player],
        output.shown_progress("analysing") as progress,
    ):
        analysis = GameAnalysis(record, player, progress, first)
    if args.json:
        output.print_json(analysis.summary())
    else:
        _print_report(record, analysis.summary())
    if args.annotate:
        write_record(analysis.annotated(), args.annotate)
    output.save_plot(args, analysis.figure)
