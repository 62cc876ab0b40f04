"""hexzero compare"""

import argparse
from pathlib import Path

from hexzero.cli import options, output


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "compare",
        run,
        "say which setting of a sweep is best",
        "Groups runs by the overrides that differ, pools their seeds, plays every run against "
        "every other, and says which setting won or that the data cannot tell.",
        ["hexzero compare runs/sweep --games 40 --plot sweep.png"],
    )
    parser.add_argument(
        "sweeps",
        nargs="+",
        type=Path,
        metavar="SWEEP",
        help="the run_dir of `hexzero train --multirun`, any folder of runs, or a run",
    )
    options.add_number(
        parser,
        "--games",
        (1, 1_000_000),
        "between every two runs (default: enough for each run to play about 400)",
    )
    options.add_plot_option(parser, "the scores")
    options.add_scoring_options(parser)
    options.add_network_options(parser.add_argument_group("players"), simulations=32)
    options.add_game_options(parser)


def run(args: argparse.Namespace) -> None:
    from hexzero.studies.comparison import compare

    output.check_files(args, None, [])
    with output.watching(args.threads) as progress:
        result = compare(*args.sweeps, progress=progress, **options.match_options(args))
    output.save_plot(args, result.plot)
    output.print_result(args, result)
