"""hexzero play, serve and htp"""

import argparse
import io
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.cli import options
from hexzero.evaluation.scoring import game_for
from hexzero.games import live_game, new_game, traits
from hexzero.players.base import BuiltInPlayer
from hexzero.players.loading import PLAYER_HELP
from hexzero.ui.seating import COMMANDS, Seating


def add_commands(commands: options.Commands) -> None:
    players = f"A PLAYER is {PLAYER_HELP}."
    play = options.add_command(
        commands,
        "play",
        run_play,
        "play in the terminal",
        f"Play in the terminal. Click a cell, or type a move or one of: {COMMANDS}.",
        [
            "hexzero play --size 9 --against heuristic --side second",
            "hexzero play --game hexo --against human",
        ],
        players,
    )
    play.add_argument(
        "--against",
        default="pretrained",
        metavar="PLAYER",
        help="your opponent, or `human` for two people at one keyboard (default: %(default)s)",
    )
    play.add_argument(
        "--side",
        choices=["first", "second"],
        default="first",
        help="the side that you play (default: %(default)s)",
    )
    htp = options.add_command(
        commands,
        "htp",
        run_htp,
        "be an engine for HexGui",
        "Speak HTP on standard input and output. Give this command to HexGui as its program.",
        ["hexzero htp pretrained --seconds 2", "hexzero htp uct:3s --game quadhex"],
        players,
    )
    htp.add_argument(
        "player",
        nargs="?",
        default="pretrained",
        metavar="PLAYER",
        help="who chooses the moves and analyses (default: %(default)s)",
    )
    for parser, simulations in ((play, 200), (htp, 1000)):
        options.add_game_options(parser)
        options.add_player_options(parser, simulations)
    _add_serve(commands)


def _add_serve(commands: options.Commands) -> None:
    serve = options.add_command(
        commands,
        "serve",
        run_serve,
        "play in the browser, and offer the HeXO bot API",
        "Serve a page for playing and analysing games, and the HeXO bot API.",
        [
            "hexzero serve --port 8080 --player mine=runs/mine",
            "hexzero serve --allow-origin https://example.org",
        ],
    )
    serve.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 lets other machines in (default: %(default)s)",
    )
    options.add_number(
        serve, "--port", (0, 65535), "the port to listen on; 0 takes any that is free", 8000
    )
    serve.add_argument(
        "--data",
        type=Path,
        metavar="DIR",
        help="the folder that games are kept in (default: hexzero in your data folder)",
    )
    serve.add_argument(
        "--player",
        action="append",
        default=[],
        metavar="[NAME=]CHECKPOINT",
        help="offer this checkpoint or run as an opponent too; the first of each game also "
        "analyses the games that no network plays (may be repeated)",
    )
    serve.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        type=_origin,
        metavar="ORIGIN",
        help="let pages from this site, such as https://example.org, call the bot API; "
        "* allows every site (may be repeated)",
    )
    options.add_without(serve)


def _origin(text: str) -> str:
    """As a browser spells it: in lower case, with no path and no default port."""
    parts = urlsplit(text.strip().lower())
    if default := {"http": ":80", "https": ":443"}.get(parts.scheme):
        if parts.hostname and "*" not in parts.netloc:
            return f"{parts.scheme}://{parts.netloc.removesuffix(default)}"
    elif text == "*":
        return text
    raise argparse.ArgumentTypeError(f"{text!r} is not a site such as https://example.org, nor *")


def _lines() -> io.TextIOWrapper:
    assert isinstance(sys.stdin, io.TextIOWrapper)
    sys.stdin.reconfigure(errors="replace", newline=None)
    return sys.stdin


def _start(args: argparse.Namespace, players: list[BuiltInPlayer]) -> State:
    start = game_for(players, args.game, options.game_options(args))
    return live_game(start) if args.max_moves is None else start


def run_play(args: argparse.Namespace) -> None:
    with options.open_players([args.against] * (args.against != "human"), args, args.game) as bots:
        start = _start(args, bots)
        seating = Seating(
            start, bots[0] if bots else None, int(args.side == "second"), args.without
        )
        if sys.stdin.isatty() and sys.stdout.isatty():
            from hexzero.ui.terminal import PlayApp

            PlayApp(seating).run()
        else:
            from hexzero.ui.piped import play_lines

            play_lines(seating, _lines(), ask=sys.stdin.isatty())


def run_htp(args: argparse.Namespace) -> None:
    from hexzero.ui.htp_engine import HtpEngine

    # Whatever a library prints goes to standard error, as a stray line would break the protocol.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "w", errors="replace")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with options.open_players([args.player], args, args.game) as [player]:
        start = _start(args, [player])
        if traits(start).swap is not None:
            # HexGui does not say when a swap has been taken, so the engine waits to be allowed one.
            start = new_game(start.game, **start.options | {"swap": bool(args.swap)})
        HtpEngine(player, start, protocol).serve(_lines())


def _named_checkpoints(entries: list[str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for entry in entries:
        name, _, path = entry.partition("=")
        if not path or Path(entry).exists():
            name, path = Path(entry).resolve().stem, entry
        if named.setdefault(name, path) != path:
            raise InputError(f"two players are called {name!r}: name them as NAME=CHECKPOINT")
    return named


def run_serve(args: argparse.Namespace) -> None:
    import uvicorn

    from hexzero.devices.device import use_threads
    from hexzero.ui.web.app import LOOPBACK_NAMES, create_app
    from hexzero.ui.web.roster import Roster
    from hexzero.ui.web.store import Store

    use_threads(1)
    family, host = (
        (socket.AF_INET6, f"[{args.host}]") if ":" in args.host else (socket.AF_INET, args.host)
    )
    roster = Roster(_named_checkpoints(args.player), args.without)
    hosts = LOOPBACK_NAMES if host in LOOPBACK_NAMES else ["*"]
    store = Store(args.data.expanduser() if args.data else platformdirs.user_data_path("hexzero"))
    app = create_app(roster, store, hosts, args.allow_origin)
    try:
        listener = socket.create_server((args.host, args.port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{args.port}: {error.strerror}") from None
    print(f"Serving at http://{host}:{listener.getsockname()[1]}/", flush=True)
    print(f"Games are kept in {store.path}", file=sys.stderr)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
