"""hexzero rate"""

import argparse
import dataclasses
from contextlib import ExitStack
from pathlib import Path

from hexzero.cli import options
from hexzero.cli.evaluate import progress_bar
from hexzero.errors import InputError
from hexzero.evaluation.ratings import Rating
from hexzero.evaluation.tournament import expand_runs, plot_ratings, round_robin
from hexzero.games import describe
from hexzero.players.loading import PLAYER_HELP


def add_commands(commands: options.Commands) -> None:
    about = options.help_text(
        "Plays a match between each two players, and fits Elo ratings with 95% intervals.",
        [
            "hexzero rate pretrained uct:1000 random --size 7 --games 20",
            "hexzero rate runs/mine --checkpoints 4 --plot elo.png",
        ],
        f"A PLAYER is {PLAYER_HELP}. A run directory stands for several of its checkpoints.",
    )
    parser = commands.add_parser("rate", help="rate players by a round robin", **about)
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
        "--plot", type=Path, metavar="FILE", help="draw the ratings in a .png, .svg or .pdf"
    )
    options.add_match_options(parser, games=40)
    parser.set_defaults(run=run)


def _print_table(ratings: list[Rating], anchor: str) -> None:
    width = max(len("player"), *(len(rating.name) for rating in ratings))
    print(f"{'player':{width}}     Elo    95% interval  games  score")
    for r in ratings:
        interval = "anchor" if r.name == anchor else "{:+.0f} to {:+.0f}".format(*r.interval)
        note = {"at least": "  no upper limit is known", "at most": "  no lower limit is known"}
        print(
            f"{r.name:{width}}  {r.elo:+6.0f}  {interval:>14}  {r.games:5}  {r.score:5.3f}"
            + note.get(r.bound or "", "")
        )


def run(args: argparse.Namespace) -> None:
    if args.plot:
        from hexzero.plots import check_picture_path

        check_picture_path(args.plot)
    specs = list(dict.fromkeys([*expand_runs(args.players, args.checkpoints), args.anchor]))
    if len(specs) < 2:
        raise InputError("a round robin needs a player besides the anchor")
    with ExitStack() as stack:
        players = dict(zip(specs, options.open_players(specs, args, stack), strict=True))
        start = options.chosen_game(args, list(players.values()))
        progress = stack.enter_context(progress_bar())
        task = progress.add_task("playing", total=args.games * len(specs) * (len(specs) - 1) // 2)
        ratings, matches = round_robin(
            players,
            args.anchor,
            start,
            args.games,
            args.seed,
            opening_moves=args.opening_moves,
            on_game=lambda _: progress.advance(task),
        )
    summaries = [match.summary() for match in matches]
    faults = sum(summary["faults"] for summary in summaries)
    if args.json:
        options.print_json(
            {
                "game": start.game,
                "options": start.options,
                "anchor": args.anchor,
                "ratings": [dataclasses.asdict(rating) for rating in ratings],
                "faults": faults,
                "matches": summaries,
            }
        )
    else:
        print(f"{describe(start)}, {args.games} games a match, {faults} faults")
        _print_table(ratings, args.anchor)
    if args.plot:
        from hexzero.plots import save_figure

        save_figure(plot_ratings(ratings, args.anchor), args.plot)
