"""Arguments that several commands share."""

import argparse
import importlib
import json
import os
import signal
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from hexzero._core import State
from hexzero.errors import Fault, InputError, RunError
from hexzero.games import GAMES, new_game
from hexzero.players.base import BuiltInPlayer
from hexzero.players.loading import DEFAULT_TIMEOUT, load_player
from hexzero.seeds import derive_seed

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

GAME_OPTIONS = ("size", "swap", "win_length", "placement_radius", "max_moves")


@contextmanager
def reported_errors() -> Iterator[None]:
    """Turns an error that the user can mend into one line and a failing exit status."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (ValueError, OSError, RunError, Fault) as error:
        if os.environ.get("HEXZERO_TRACEBACK"):
            raise
        sys.exit(f"hexzero: error: {error}")


def help_text(description: str, examples: Sequence[str], notes: str = "") -> dict[str, Any]:
    """Arguments for a parser. Each example is a whole command line."""
    listed = "examples:\n" + textwrap.indent("\n".join(examples), "  ")
    return {
        "description": textwrap.fill(description, 78),
        "epilog": f"{textwrap.fill(notes, 78)}\n\n{listed}".lstrip(),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def bounded(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    return number


def import_user_module(name: str) -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"cannot import {name}: {error}") from None


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="OVERRIDE",
        help="a setting, as for hexzero train",
    )
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own configs")


def add_game_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("game (by default, the first checkpoint's)")
    group.add_argument("--game", choices=list(GAMES), help="hex, if no checkpoint says")
    group.add_argument("--size", type=int, metavar="N", help="cells along a side of the board")
    group.add_argument(
        "--swap",
        action=argparse.BooleanOptionalAction,
        help="whether the second player may take over the first stone",
    )
    for name, meaning in (
        ("--win-length", "stones in a line that win"),
        ("--placement-radius", "how far from a stone the next may go"),
        ("--max-moves", "stones after which the game is drawn"),
    ):
        group.add_argument(name, type=int, metavar="N", help=f"HeXO: {meaning}")


def add_player_options(parser: argparse.ArgumentParser, simulations: int) -> None:
    group = parser.add_argument_group("players")
    group.add_argument(
        "--simulations",
        type=bounded(int, 0, 1_000_000),
        default=simulations,
        metavar="N",
        help="of a network's search; 0 is the raw policy (default: %(default)s)",
    )
    group.add_argument(
        "--seconds",
        type=bounded(float, 0, 86400),
        default=0.0,
        metavar="S",
        help="time a move (a turn in HeXO) for networks and HTTP bots, in place of --simulations",
    )
    group.add_argument(
        "--threads",
        type=bounded(int, 1, 1024),
        default=1,
        metavar="N",
        help="CPU threads for each player's search (default: %(default)s)",
    )
    group.add_argument(
        "--device", default="auto", help="where networks run: auto (the default), cpu or cuda"
    )
    group.add_argument(
        "--timeout",
        type=bounded(float, 0.001, 86400),
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help="an outside engine that is silent this long has a fault (default: %(default)g)",
    )
    group.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for every random choice (default: 0)"
    )


def add_match_options(parser: argparse.ArgumentParser, games: int) -> None:
    parser.add_argument(
        "--games",
        type=bounded(int, 1, 1_000_000),
        default=games,
        metavar="N",
        help="in a match, two to an opening (default: %(default)s)",
    )
    parser.add_argument(
        "--opening-moves",
        type=bounded(int, 0, 100),
        metavar="N",
        help="random moves that start each pair (default: as few as keep them distinct)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_game_options(parser)
    add_player_options(parser, simulations=32)


def open_players(
    specs: Sequence[str],
    args: argparse.Namespace,
    stack: ExitStack,
    game: str | None = None,
    limits: Sequence[tuple[int, float]] = (),
) -> list[BuiltInPlayer]:
    """`limits` gives each player its own simulations and seconds.

    `pretrained` is opened last, as the other players may say which game is meant.
    """
    game = game or getattr(args, "game", None)
    players: dict[int, BuiltInPlayer] = {}
    for index, spec in sorted(enumerate(specs), key=lambda item: item[1] == "pretrained"):
        simulations, seconds = limits[index] if limits else (args.simulations, args.seconds)
        player = load_player(
            spec,
            game,
            simulations,
            derive_seed(args.seed, index),
            seconds=seconds,
            threads=args.threads,
            device=args.device,
            timeout=args.timeout,
        )
        players[index] = stack.enter_context(player)
        game = game or (player.start.game if player.start else None)
    if "torch" in sys.modules:
        from hexzero.nn.device import use_threads

        use_threads(args.threads)
    return [players[index] for index in range(len(specs))]


def chosen_game(args: argparse.Namespace, players: Sequence[BuiltInPlayer]) -> State:
    known = next((player.start for player in players if player.start), None)
    options: dict[str, Any] = dict(known.options) if known else {}
    options |= {key: getattr(args, key) for key in GAME_OPTIONS if getattr(args, key) is not None}
    start = new_game(args.game or (known.game if known else "hex"), **options)
    for player in players:
        player.check_game(start)
    return start


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, allow_nan=False))
