"""hexzero compare"""

import argparse
from pathlib import Path

from hexzero.base.storage import check_output
from hexzero.cli import options
from hexzero.cli.evaluate import watching


def add_commands(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "compare",
        help="say which setting of a sweep is best",
        **options.help_text(
            "Groups runs by the overrides that differ, pools their seeds, plays every run against "
            "every other, and says which setting won or that the data cannot tell.",
            ["hexzero compare runs/sweep --games 40 --plot sweep.png"],
        ),
    )
    parser.add_argument(
        "sweeps",
        nargs="+",
        type=Path,
        metavar="SWEEP",
        help="the run_dir of `hexzero train --multirun`, any folder of runs, or a run",
    )
    parser.add_argument(
        "--games",
        type=options.bounded(int, 1, 1_000_000),
        metavar="N",
        help="between every two runs (default: enough for each run to play about 400)",
    )
    options.add_plot_option(parser, "the scores")
    options.add_scoring_options(parser)
    options.add_network_options(parser.add_argument_group("players"), simulations=32)
    options.add_game_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from hexzero.plots import check_picture_path, save_figure
    from hexzero.studies.comparison import compare

    if args.plot:
        check_picture_path(args.plot)
        check_output(args.plot, args.force)
    with watching(args.threads) as progress:
        comparison = compare(
            *args.sweeps,
            games=args.games,
            seed=args.seed,
            game=args.game,
            options=options.game_options(args),
            progress=progress,
            **options.scoring_options(args),
        )
    if args.json:
        options.print_json(comparison.summary())
    else:
        print(comparison)
    if args.plot:
        save_figure(comparison.plot(), args.plot)
