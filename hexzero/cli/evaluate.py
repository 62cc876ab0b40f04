"""hexzero eval"""

import argparse
import itertools
import sys
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from hexzero.cli import options
from hexzero.errors import Fault, InputError
from hexzero.evaluation.arena import Game, MatchResult, play_match
from hexzero.evaluation.statistics import Sprt
from hexzero.games import GAMES, describe
from hexzero.players.loading import PLAYER_HELP
from hexzero.records.files import record_suffix, write_record


def add_commands(commands: options.Commands) -> None:
    about = options.help_text(
        "Plays a match in pairs of games, one from each side of an opening, and gives the first "
        "player's score with a 95% interval.",
        [
            "hexzero eval pretrained --against uct:1000 --size 7 --games 20",
            "hexzero eval runs/new --against runs/old --games 2000 --sprt 0 30",
        ],
        f"A PLAYER is {PLAYER_HELP}.",
    )
    parser = commands.add_parser("eval", help="play a match", **about)
    parser.add_argument("player", metavar="PLAYER", help="whose score is given")
    parser.add_argument(
        "--against", default="heuristic", metavar="PLAYER", help="the opponent (default: heuristic)"
    )
    own_limit = parser.add_mutually_exclusive_group()
    own_limit.add_argument(
        "--against-simulations",
        type=options.bounded(int, 0, 1_000_000),
        metavar="N",
        help="the opponent's --simulations, if they should differ",
    )
    own_limit.add_argument(
        "--against-seconds",
        type=options.bounded(float, 0.0001, 86400),
        metavar="S",
        help="the opponent's --seconds, if they should differ",
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="write the games to a new folder")
    parser.add_argument(
        "--sprt",
        type=float,
        nargs=2,
        metavar=("ELO0", "ELO1"),
        help="stop as soon as one of these two Elo leads is accepted over the other",
    )
    options.add_match_options(parser, games=200)
    parser.set_defaults(run=run)


def score_line(match: MatchResult) -> str:
    summary, (low, high) = match.summary(), match.interval
    if match.score is None:
        return "no game was finished"
    return (
        f"{match.score:.3f} (95% interval {low:.3f} to {high:.3f}; {summary['wins']} wins, "
        f"{summary['losses']} losses, {summary['draws']} draws)"
    )


def progress_bar() -> Progress:
    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def _print_match(match: MatchResult) -> None:
    summary, start = match.summary(), match.played[0].record.start
    print(f"{match.names[0]} against {match.names[1]}, {describe(start)}")
    print(f"score {score_line(match)}")
    for side, tally in zip(GAMES[start.game].sides, summary["by_side"], strict=True):
        print(
            f"  as {side}: {tally['wins']} wins, {tally['losses']} losses, {tally['draws']} draws"
        )
    print("{games} games, {distinct_games} distinct, {faults} faults".format(**summary))
    print("time a move: {:.3g} s against {:.3g} s".format(*summary["seconds_per_move"]))
    if match.sprt:
        accepted = summary["sprt"]["accepted"]
        verdict = f"accepted {getattr(match.sprt, accepted):+g} Elo" if accepted else "undecided"
        print(f"SPRT: {verdict} (log-likelihood ratio {summary['sprt']['llr']:.2f})")
    for fault in summary["fault_details"][:10]:
        print("fault in game {game} by {player}: {reason}".format(**fault))


def run(args: argparse.Namespace) -> None:
    sprt = Sprt(*args.sprt) if args.sprt else None
    if args.save and args.save.exists() and (args.save.is_file() or any(args.save.iterdir())):
        raise InputError(f"--save {args.save} already exists and is never overwritten")
    limits = [(args.simulations, args.seconds)] * 2
    if args.against_simulations is not None or args.against_seconds:
        limits[1] = args.against_simulations or 0, args.against_seconds or 0
    with ExitStack() as stack:
        first, second = options.open_players(
            [args.player, args.against], args, stack, limits=limits
        )
        start = options.chosen_game(args, [first, second])
        if args.save:
            args.save.mkdir(parents=True, exist_ok=True)
        progress = stack.enter_context(progress_bar())
        task, numbers = progress.add_task("playing", total=args.games), itertools.count(1)

        def on_game(game: Game) -> None:
            progress.advance(task)
            if args.save:
                name = f"game-{next(numbers):04}{'-fault' * bool(game.fault)}"
                write_record(game.record, args.save / f"{name}{record_suffix(game.record)}")

        match = play_match(
            first,
            second,
            start,
            args.games,
            args.seed,
            opening_moves=args.opening_moves,
            sprt=sprt,
            on_game=on_game,
        )
    if args.json:
        options.print_json({"game": start.game, "options": start.options, **match.summary()})
    else:
        _print_match(match)
    if match.score is None:
        raise Fault(f"every game ended in a fault: {match.summary()['fault_details'][0]['reason']}")
