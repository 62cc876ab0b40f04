"""hexzero rate"""

import argparse
import os
from pathlib import Path

from hexzero.base.errors import InputError
from hexzero.base.storage import check_output, write_atomically
from hexzero.cli import options
from hexzero.cli.evaluate import watching
from hexzero.players.loading import PLAYER_HELP
from hexzero.studies import standings


def add_commands(commands: options.Commands) -> None:
    about = options.help_text(
        "Plays matches among the players, and fits Elo ratings on one scale, with 95% intervals. "
        "Runs are plotted against compute: a line for each setting, with a band over its seeds.",
        [
            "hexzero rate pretrained uct:1000 random --size 7 --games 20",
            "hexzero rate runs/sweep --checkpoints 4 --csv elo.csv --plot elo.png",
        ],
        f"A PLAYER is {PLAYER_HELP}. A run directory stands for several of its checkpoints, and a "
        "sweep, or any folder of runs, for each of its runs.",
    )
    parser = commands.add_parser("rate", help="rate players, runs or a sweep on one scale", **about)
    parser.add_argument("players", nargs="+", metavar="PLAYER", help="who is rated")
    parser.add_argument(
        "--anchor",
        default="heuristic",
        metavar="PLAYER",
        help="who is rated 0; joins the players if not among them (default: %(default)s)",
    )
    parser.add_argument(
        "--checkpoints",
        type=options.bounded(int, 1, 100),
        default=6,
        metavar="N",
        help="how many to take from each run, evenly spread (default: %(default)s)",
    )
    parser.add_argument(
        "--opponents",
        type=options.bounded(int, 2, 1_000_000),
        default=standings.OPPONENTS,
        metavar="N",
        help="how many others a player meets, on average; all, if there are no more "
        "(default: %(default)s)",
    )
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each player")
    options.add_plot_option(parser, "the ratings")
    parser.add_argument(
        "--compute",
        choices=list(standings.COMPUTE),
        help="what the plot has Elo against (default: the first of these that every run recorded)",
    )
    options.add_scoring_options(parser)
    options.add_match_options(parser, standings.GAMES)
    options.add_game_options(parser)
    parser.set_defaults(run=run)


def _check_outputs(args: argparse.Namespace) -> None:
    if args.plot:
        from hexzero.plots import check_picture_path

        check_picture_path(args.plot)
    elif args.compute:
        raise InputError("--compute chooses the plot's axis, so it needs --plot")
    outputs = [path for path in (args.csv, args.plot) if path]
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise InputError("--csv and --plot name the same file")
    for path in outputs:
        check_output(path, args.force, filter(None, [*args.players, args.anchor, args.openings]))


def run(args: argparse.Namespace) -> None:
    _check_outputs(args)
    with watching(args.threads) as progress:
        result = standings.rate(
            *args.players,
            anchor=args.anchor,
            checkpoints=args.checkpoints,
            games=args.games,
            opponents=args.opponents,
            compute=args.compute,
            seed=args.seed,
            game=args.game,
            options=options.game_options(args),
            opening_moves=args.opening_moves,
            openings=args.openings,
            progress=progress,
            **options.scoring_options(args),
        )
    if args.csv:  # before the table, whose reader may have gone
        write_atomically(args.csv, result.csv().encode(errors="surrogateescape"))
    if args.plot:
        from hexzero.plots import save_figure

        save_figure(result.plot(), args.plot)
    if args.json:
        options.print_json(result.summary())
    else:
        print(result)
