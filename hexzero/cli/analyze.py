"""hexzero analyze"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hexzero.cli import options
from hexzero.evaluation.analysis import GameAnalysis
from hexzero.games import GAMES, describe, move_text
from hexzero.records.files import read_record


def add_commands(commands: options.Commands) -> None:
    parser = commands.add_parser("analyze", help="value and best moves through a game record")
    parser.add_argument("file", type=Path, metavar="FILE", help="SGF or HTTTX")
    parser.add_argument(
        "--player", default="pretrained", metavar="PLAYER", help="a checkpoint, a run or uct:N"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="write a .png, .svg or .pdf")
    options.add_player_options(parser, simulations=200)
    parser.set_defaults(run=run)


def _opinion(entry: dict[str, Any]) -> str:
    best = " ".join(move_text(candidate["move"]) for candidate in entry["candidates"][:3])
    return f"{entry['proven'] or format(entry['value'], '+.2f'):>5}  {best}"


def _print_table(summary: dict[str, Any]) -> None:
    sides = GAMES[summary["game"]].sides
    print("move  side   played   value  best moves")
    for row in summary["moves"]:
        played = f"{row['number']:4}  {sides[row['player']]:5}  {move_text(row['move']):7}"
        line = f"{played}  {_opinion(row)}"
        print(f"{line:52}blunder, loses {row['loss']:.2f}" if row["blunder"] else line)
    if summary["to_move"] is not None:
        print(f"next  {sides[summary['to_move']]:5}  {'':7}  {_opinion(summary)}")
    if summary["winner"] is not None:
        print(f"{sides[summary['winner']]} won.")


def run(args: argparse.Namespace) -> None:
    record = read_record(args.file)
    if args.plot:
        from hexzero.plots import check_picture_path

        check_picture_path(args.plot)
    with ExitStack() as stack:
        [player] = options.open_players([args.player], args, stack, record.start.game)
        analysis = GameAnalysis(record, player)
    if args.json:
        options.print_json(analysis.summary())
    else:
        print(f"{describe(record.start)}. Values are for the side to move, from -1 to +1.")
        _print_table(analysis.summary())
    if args.plot:
        from hexzero.plots import save_figure

        save_figure(analysis.figure(), args.plot)
