"""hexzero rate"""

import argparse
from pathlib import Path

from hexzero.base.errors import InputError
from hexzero.base.storage import write_atomically
from hexzero.cli import options, output
from hexzero.players.loading import PLAYER_HELP
from hexzero.studies import standings
from hexzero.studies.rows import COMPUTE


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "rate",
        run,
        "rate players, runs or a sweep on one scale",
        "Plays matches among the players, and fits Elo ratings on one scale, with 95% intervals. "
        "Runs are plotted against compute: a line for each setting, with a band over its seeds.",
        [
            "hexzero rate pretrained uct:1000 random --size 7 --games 20",
            "hexzero rate runs/sweep --checkpoints 4 --csv elo.csv --plot elo.png",
        ],
        f"A PLAYER is {PLAYER_HELP}. A run directory stands for several of its checkpoints, and a "
        "sweep, or any folder of runs, for each of its runs.",
    )
    parser.add_argument("players", nargs="+", metavar="PLAYER", help="who is rated")
    parser.add_argument(
        "--anchor",
        default="heuristic",
        metavar="PLAYER",
        help="who is rated 0; joins the players if not among them (default: %(default)s)",
    )
    options.add_number(
        parser, "--checkpoints", (1, 100), "how many to take from each run, evenly spread", 6
    )
    options.add_number(
        parser,
        "--opponents",
        (2, 1_000_000),
        "how many others a player meets, on average; all, if there are no more",
        standings.OPPONENTS,
    )
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each player")
    options.add_plot_option(parser, "the ratings")
    parser.add_argument(
        "--compute",
        choices=list(COMPUTE),
        help="what the plot has Elo against (default: the first of these that every run recorded)",
    )
    options.add_scoring_options(parser)
    options.add_match_options(parser, standings.GAMES)
    options.add_game_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.compute and not args.plot:
        raise InputError("--compute chooses the plot's axis, so it needs --plot")
    output.check_files(args, args.csv, [*args.players, args.anchor, args.openings])
    with output.watching(args.threads) as progress:
        result = standings.rate(
            *args.players,
            anchor=args.anchor,
            checkpoints=args.checkpoints,
            opponents=args.opponents,
            compute=args.compute,
            progress=progress,
            **options.match_options(args),
        )
    if args.csv:  # before the table, whose reader may have gone
        write_atomically(args.csv, result.csv().encode(errors="surrogateescape"))
    output.save_plot(args, result.plot)
    output.print_result(args, result)
