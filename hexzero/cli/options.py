"""Arguments that several commands share."""

import argparse
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeAlias, get_args

from hexzero.evaluation import scoring
from hexzero.evaluation.scoring import Scoring
from hexzero.games import GAMES
from hexzero.players.base import BuiltInPlayer
from hexzero.players.loading import DEFAULT_TIMEOUT

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

GAME_OPTIONS = {key: value for game in GAMES.values() for key, value in game.defaults.items()}
_MEANINGS = {
    "size": "cells along a side of the board",
    "swap": "whether the second player may take over the first stone",
    "win_length": "stones in a line that win",
    "placement_radius": "how far from a stone the next may go",
    "max_moves": "stones after which the game is drawn",
}


def help_text(description: str, examples: Sequence[str], notes: str = "") -> dict[str, Any]:
    """Arguments for a parser. Each example is a whole command line."""
    listed = "examples:\n" + textwrap.indent("\n".join(examples), "  ")
    return {
        "description": textwrap.fill(description, 78),
        "epilog": f"{textwrap.fill(notes, 78)}\n\n{listed}".lstrip(),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def add_command(
    commands: Commands,
    name: str,
    run: Callable[[argparse.Namespace], None],
    summary: str,
    description: str,
    examples: Sequence[str],
    notes: str = "",
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, **help_text(description, examples, notes))
    parser.set_defaults(run=run)
    return parser


def add_number(
    parser: argparse._ActionsContainer,
    flag: str,
    bounds: tuple[float, float],
    meaning: str,
    default: float | None = None,
) -> None:
    """A count, or seconds if the lower bound is a float."""
    (low, high), kind = bounds, type(bounds[0])

    def number(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    meaning += f" (default: {default:g})" if default else ""
    metavar = "N" if kind is int else "S"
    parser.add_argument(flag, type=number, default=default, metavar=metavar, help=meaning)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "overrides",
        nargs="*",
        default=[],
        metavar="OVERRIDE",
        help="a setting, as for hexzero train",
    )
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own configs")


def _sizes(text: str) -> list[int]:
    try:
        return list(dict.fromkeys(map(int, text.split(","))))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write 7, or several as 5,7,9, not {text!r}") from None


def add_game_options(parser: argparse.ArgumentParser, several_sizes: bool = False) -> None:
    group = parser.add_argument_group("game (by default, the first checkpoint's)")
    group.add_argument("--game", choices=list(GAMES), help="hex, if no checkpoint says")
    for key, default in GAME_OPTIONS.items():
        flag = f"--{key.replace('_', '-')}"
        having = [game for game in GAMES.values() if key in game.defaults]
        text = f"{', '.join(game.title for game in having)}: {_MEANINGS.get(key, key)}"
        if isinstance(default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        elif key == "size" and several_sizes:
            group.add_argument(flag, type=_sizes, metavar="N", help=f"{text}, or several, as 5,7,9")
        else:
            group.add_argument(flag, type=int, metavar="N", help=text)


def _fast_paths(text: str) -> list[str]:
    from hexzero.config.device import FastPath  # pydantic is slow to import

    if unknown := [name for name in text.split(",") if name not in get_args(FastPath)]:
        raise argparse.ArgumentTypeError(
            f"no such fast path: {unknown[0]!r}. Choose from {', '.join(get_args(FastPath))}"
        )
    return text.split(",")


def add_without(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--without",
        type=_fast_paths,
        action="extend",
        default=[],
        metavar="PATH",
        help="a fast path that networks must not take, such as int8 or triton; may be repeated",
    )


def add_network_options(group: argparse._ActionsContainer, simulations: int) -> None:
    add_number(
        group,
        "--simulations",
        (0, 1_000_000),
        "of a network's search; 0 is the raw policy",
        simulations,
    )
    add_number(group, "--threads", (1, 1024), "CPU threads for each player's search", 1)
    group.add_argument(
        "--device", default="auto", help="where networks run: auto (the default), cpu or cuda"
    )
    add_without(group)
    group.add_argument(
        "--seed", type=int, default=0, metavar="N", help="for every random choice (default: 0)"
    )


def add_player_options(parser: argparse.ArgumentParser, simulations: int) -> None:
    group = parser.add_argument_group("players")
    add_network_options(group, simulations)
    add_number(
        group,
        "--seconds",
        (0.0, 86400),
        "time a move (a turn in HeXO) for networks and HTTP bots, in place of --simulations",
        0.0,
    )
    add_number(
        group,
        "--timeout",
        (0.001, 86400),
        "an outside engine that is silent this long has a fault",
        DEFAULT_TIMEOUT,
    )


def _search_option(text: str) -> tuple[str, Any]:
    key, _, value = text.partition("=")
    if not key or not value:
        raise argparse.ArgumentTypeError(f"write KEY=VALUE, such as c_scale=1, not {text!r}")
    for kind in (int, float):
        with suppress(ValueError):
            return key, kind(value)
    return key, {"true": True, "false": False}.get(value.lower(), value)


def add_search_option(parser: argparse._ActionsContainer, flag: str, whose: str) -> None:
    parser.add_argument(
        flag,
        type=_search_option,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"a search option for {whose}, as in `hexzero manual search`; may be repeated",
    )


def add_scoring_options(parser: argparse.ArgumentParser, whose: str = "every network") -> None:
    parser.add_argument(
        "--solver",
        action="store_true",
        help="networks use the game's solver, as in play; by default a score is the network's own",
    )
    add_search_option(parser, "--search", whose)
    add_json(parser)


def add_match_options(parser: argparse.ArgumentParser, games: int) -> None:
    add_number(
        parser,
        "--games",
        (1, 1_000_000),
        f"in a match, two to an opening (default: {games}, or two for each of --openings)",
    )
    openings = parser.add_mutually_exclusive_group()
    add_number(
        openings,
        "--opening-moves",
        (0, 100),
        "random moves that start each pair (default: as few as keep them distinct)",
    )
    openings.add_argument(
        "--openings",
        metavar="FILE",
        help="start the pairs from the games of this record, such as a list with one to a line",
    )
    add_player_options(parser, simulations=32)


def add_plot_option(parser: argparse.ArgumentParser, shows: str) -> None:
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help=f"draw {shows} in a .png, .svg or .pdf"
    )
    parser.add_argument("--force", action="store_true", help="replace files that are already there")


def scoring_options(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of a `Scoring` that this command has flags for."""
    given = {f.name: getattr(args, f.name) for f in fields(Scoring) if f.name in args}
    return given | {"search": dict(given.get("search", []))}


def game_options(args: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(args, key) for key in GAME_OPTIONS if getattr(args, key) is not None}


@contextmanager
def open_players(
    specs: Sequence[str], args: argparse.Namespace, game: str | None
) -> Iterator[list[BuiltInPlayer]]:
    """At full strength, to play or analyse with."""
    engines = [Scoring(**scoring_options(args), solver=True)] * len(specs)
    with scoring.open_players(specs, engines, game, args.seed) as players:
        set_up_networks(args.threads)
        yield players


def set_up_networks(threads: int) -> None:
    if "torch" in sys.modules:  # bots do without it
        from hexzero.devices.device import use_threads

        use_threads(threads)


def match_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `evaluate`, `rate` and the like that this command has flags for."""
    names = "seed", "game", "games", "opening_moves", "openings"
    given = {name: getattr(args, name) for name in names if name in args}
    return given | scoring_options(args) | {"options": game_options(args)}
