"""hexzero solve"""

import argparse
from typing import Any

from hexzero.cli import options, output
from hexzero.cli.records import add_record_options, chosen_record
from hexzero.evaluation.forced_wins import forced_win, require_solver, turn_starts
from hexzero.games import GAMES
from hexzero.records.controller import position_status


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "solve",
        run,
        "find HeXO's forced wins",
        "Looks for a forced win in a HeXO game: turns that each need both of the defender's "
        "stones, until there are too many threats. It gives the line against the longest defence.",
        ["hexzero solve game.htttx", "hexzero solve game.htttx --move 12 --nodes 1000000"],
    )
    add_record_options(parser)
    parser.add_argument(
        "--all",
        action="store_true",
        help="try every turn, not only the last position; a finished game always gets this",
    )
    options.add_number(
        parser, "--nodes", (1, 1_000_000_000), "the most to search for each position", 100_000
    )


def _print_finding(found: dict[str, Any], sides: tuple[str, str]) -> None:
    verdict = {
        "win": f"wins in {found['turns']} turn{'s' * (found['turns'] != 1)}:",
        "none": "has no forced win. A quieter win may exist.",
        "unknown": f"may have a forced win: {found['nodes']:,} nodes did not settle it. "
        "Raise --nodes.",
    }
    side, written = sides[found["to_move"]], found["written"]
    print(f"Turn {written['number']}: {side} {verdict[found['outcome']]}")
    for turn in written["line"]:
        print(f"{turn['number']:5}. {sides[turn['player']]} {' '.join(turn['moves'])}")


def run(args: argparse.Namespace) -> None:
    record = chosen_record(args)
    final, plies = record.final(), len(record.moves)
    require_solver(final)
    earlier = []
    if args.all or final.is_terminal:
        starts = [(ply, state) for ply, state in turn_starts(record) if ply < plies]
        with output.shown_progress("solving") as progress:
            for done, (ply, state) in enumerate(starts, 1):
                earlier.append(forced_win(record, ply, state, args.nodes))
                progress(done, len(starts))
    last = None if final.is_terminal else forced_win(record, plies, final, args.nodes)
    if args.json:
        over = {"to_move": None, "outcome": "over", "line": list[object]()}
        output.print_json({**(last or over), "winner": record.winner(), "earlier": earlier})
        return
    for found in earlier:
        if found["outcome"] != "none":
            _print_finding(found, GAMES[final.game].sides)
    if last:
        _print_finding(last, GAMES[final.game].sides)
    else:
        print(f"{position_status(final)}.")
