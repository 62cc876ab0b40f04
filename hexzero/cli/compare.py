"""hexzero compare"""

import argparse
from pathlib import Path

from hexzero.cli import options
from hexzero.cli.evaluate import progress_bar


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
    parser.add_argument(
        "--simulations",
        type=options.bounded(int, 0, 1_000_000),
        default=32,
        metavar="N",
        help="of the search that all runs play with; 0 is the raw policy (default: %(default)s)",
    )
    parser.add_argument("--plot", type=Path, metavar="FILE", help="write a .png, .svg or .pdf")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--threads",
        type=options.bounded(int, 1, 1024),
        default=1,
        metavar="N",
        help="for the search and the network (default: %(default)s)",
    )
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the openings and the searches"
    )
    options.add_game_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from hexzero.nn.device import use_threads
    from hexzero.plots import check_picture_path, save_figure
    from hexzero.training.comparison import compare

    if args.plot:
        check_picture_path(args.plot)
    use_threads(args.threads)
    chosen = {key: getattr(args, key) for key in options.GAME_OPTIONS}
    with progress_bar() as bar:
        task = bar.add_task("playing")
        comparison = compare(
            *args.sweeps,
            games=args.games,
            simulations=args.simulations,
            seed=args.seed,
            options={key: value for key, value in chosen.items() if value is not None},
            game=args.game,
            device=args.device,
            threads=args.threads,
            progress=lambda played, total: bar.update(task, completed=played, total=total),
        )
    if args.json:
        options.print_json(comparison.summary())
    else:
        print(comparison)
    if args.plot:
        save_figure(comparison.plot(), args.plot)
