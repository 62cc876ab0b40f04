"""hexzero eval"""

import argparse
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hexzero.base.errors import Fault, InputError
from hexzero.base.tables import table
from hexzero.cli import options, output
from hexzero.evaluation import matches
from hexzero.evaluation.arena import Game, MatchResult, score_line
from hexzero.evaluation.positions import evaluate_positions
from hexzero.evaluation.scoring import Scoring
from hexzero.evaluation.statistics import Sprt
from hexzero.games import GAMES, describe
from hexzero.players.loading import PLAYER_HELP
from hexzero.records.files import record_suffix, write_record

_OF_A_MATCH = (
    *("against", "against_simulations", "against_seconds", "against_search"),
    *("games", "opening_moves", "openings", "save", "sprt"),
)


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "eval",
        run,
        "play a match",
        "Plays a match in pairs of games, one from each side of an opening, and gives the first "
        "player's score with a 95% interval. Or scores a player on labelled positions.",
        [
            "hexzero eval pretrained --against uct:1000 --size 7 --games 20",
            "hexzero eval runs/new --against runs/old --games 2000 --sprt 0 30",
            "hexzero eval runs/mine --size 5,7,9 --solver --search c_scale=1",
            "hexzero eval runs/mine --positions labelled.jsonl --simulations 0",
        ],
        f"A PLAYER is {PLAYER_HELP}.",
    )
    parser.add_argument("player", metavar="PLAYER", help="whose score is given")
    parser.add_argument("--against", metavar="PLAYER", help="the opponent (default: heuristic)")
    own_limit = parser.add_mutually_exclusive_group()
    options.add_number(
        own_limit,
        "--against-simulations",
        (0, 1_000_000),
        "the opponent's --simulations, if they should differ",
    )
    options.add_number(
        own_limit,
        "--against-seconds",
        (0.0001, 86400),
        "the opponent's --seconds, if they should differ",
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="write the games to a new folder")
    parser.add_argument(
        "--sprt",
        type=float,
        nargs=2,
        metavar=("ELO0", "ELO1"),
        help="stop as soon as one of these two Elo leads is accepted over the other",
    )
    parser.add_argument(
        "--positions",
        type=Path,
        metavar="FILE",
        help="in place of a match, positions with best moves or values: a JSON object to a line",
    )
    options.add_scoring_options(parser, "the first player")
    options.add_search_option(parser, "--against-search", "the opponent")
    options.add_match_options(parser, matches.GAMES)
    options.add_game_options(parser, several_sizes=True)


def _print_match(match: MatchResult, scorings: tuple[Scoring, Scoring]) -> None:
    summary, start = match.summary(), match.played[0].record.start
    first, second = (
        f"{name} ({scoring})" if search else name
        for name, search, scoring in zip(match.names, match.search, scorings, strict=True)
    )
    print(f"{first} against {second}, {describe(start)}")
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


def _summary(match: MatchResult) -> dict[str, Any]:
    start = match.played[0].record.start
    return {"game": start.game, "options": start.options, **match.summary()}


def _saver(folder: Path, by_size: bool) -> Callable[[Game], None]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"--save {folder} already exists and is never overwritten")
    numbers: dict[Path, Iterator[int]] = defaultdict(lambda: itertools.count(1))

    def save(game: Game) -> None:
        place = folder / f"size-{game.state.options['size']}" if by_size else folder
        place.mkdir(exist_ok=True)
        name = f"game-{next(numbers[place]):04}{'-fault' * bool(game.fault)}"
        write_record(game.record, place / f"{name}{record_suffix(game.record)}")

    return save


def _against_search(args: argparse.Namespace) -> dict[str, Any]:
    limits = {"simulations": args.against_simulations, "seconds": args.against_seconds}
    return {key: limit for key, limit in limits.items() if limit is not None} | dict(
        args.against_search
    )


def _play(args: argparse.Namespace, sizes: list[int], settings: dict[str, Any]) -> None:
    against = _against_search(args)
    scorings = matches.sides(against, **options.scoring_options(args))
    settings |= {"against": "heuristic" if args.against is None else args.against}
    settings |= {"against_search": against, "sprt": Sprt(*args.sprt) if args.sprt else None}
    if args.save:
        settings["on_game"] = _saver(args.save, by_size=len(sizes) > 1)
    with output.watching(args.threads, args.save) as settings["progress"]:
        if sizes:
            played = list(matches.evaluate_sizes(args.player, sizes, **settings).values())
        else:
            played = [matches.evaluate(args.player, **settings)]
    summaries = [_summary(match) for match in played]
    if args.json and len(sizes) > 1:
        shared = {key: summaries[0][key] for key in ("game", "players", "search")}
        output.print_json(shared | {"sizes": dict(zip(map(str, sizes), summaries, strict=True))})
    elif args.json:
        output.print_json(summaries[0])
    else:
        for index, match in enumerate(played):
            print(end="\n" * bool(index))
            _print_match(match, scorings)
    for summary in summaries:
        if summary["score"] is None:
            raise Fault(f"every game ended in a fault: {summary['fault_details'][0]['reason']}")


def _score_positions(args: argparse.Namespace, sizes: list[int], settings: dict[str, Any]) -> None:
    if given := [name for name in _OF_A_MATCH if getattr(args, name) not in (None, [])]:
        raise InputError(
            f"--positions plays no match, so it takes no --{given[0].replace('_', '-')}"
        )
    settings = {key: value for key, value in settings.items() if key not in _OF_A_MATCH}
    with output.watching(args.threads) as progress:
        result = evaluate_positions(
            args.player, args.positions, sizes, progress=progress, **settings
        )
    if args.json:
        output.print_json(result.summary())
        return
    how = f" ({Scoring(**options.scoring_options(args))})" * bool(result.search)
    print(f"{result.player}{how} on {args.positions}")
    rows: list[list[object]] = [
        ["size", "positions", "best moves", "value correlation", "value error"]
    ]
    for size, score in result.sizes.items():
        figures = score.best_move_share, score.value_correlation, score.value_error
        rows.append([size, score.positions, *("-" if f is None else f"{f:.3f}" for f in figures)])
    print(table(rows, left=()))


def run(args: argparse.Namespace) -> None:
    settings = options.match_options(args)
    sizes = settings["options"].pop("size", [])
    (_score_positions if args.positions else _play)(args, sizes, settings)
