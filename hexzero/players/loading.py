"""Players by the names that users give them."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import InputError
from hexzero.games import game_info, new_game
from hexzero.players.base import BuiltInPlayer
from hexzero.players.bots import SIMPLE_BOTS, SimpleBot, UctBot

if TYPE_CHECKING:
    from hexzero.config.device import FastPath

DEFAULT_TIMEOUT = 60.0

PLAYER_HELP = (
    "random, heuristic, uct:20000, uct:3s, pretrained, pretrained:0.1, a checkpoint file, "
    "a run directory, htp:COMMAND, or the http:// address of a HeXO bot"
)


def _uct(spec: str, threads: int, seed: int) -> UctBot:
    if found := re.fullmatch(r"uct:([0-9]{1,18})", spec):
        return UctBot(playouts=int(found[1]), threads=threads, seed=seed)
    if (found := re.fullmatch(r"uct:([0-9]{0,6}\.?[0-9]{1,6})s", spec)) and float(found[1]) > 0:
        return UctBot(seconds=float(found[1]), threads=threads, seed=seed)
    raise InputError(f"{spec!r} needs playouts, as in uct:20000, or seconds, as in uct:3s")


def load_player(
    spec: str | PathLike[str],
    game: str | None = None,
    simulations: int = 64,
    seed: int = 0,
    *,
    seconds: float = 0,
    threads: int = 1,
    device: str = "auto",
    timeout: float = DEFAULT_TIMEOUT,
    solver: bool = True,
    without: Sequence["FastPath"] = (),
    **options: Any,
) -> BuiltInPlayer:
    """Any PLAYER of the command line.

    `simulations`, `seconds` (a turn), `device`, `solver`, the fast paths to do `without` and
    search `options` apply to networks, and `timeout` to each reply of an outside engine. With
    `game`, a player of another is refused.
    """
    if game is not None:
        game_info(game)
    spec = spec if isinstance(spec, str) else Path(spec)
    name = str(spec)
    kind = name.partition(":")[0] if isinstance(spec, str) else ""
    player: BuiltInPlayer
    if spec in SIMPLE_BOTS:
        player = SimpleBot(name, seed)
    elif kind == "uct":
        player = _uct(name, threads, seed)
    elif kind == "htp":
        from hexzero.players.htp import HtpPlayer

        player = HtpPlayer(name.removeprefix("htp:"), timeout)
    elif kind in ("http", "https"):
        from hexzero.players.bot_api import BotApiPlayer

        player = BotApiPlayer(name, seconds, timeout)
    else:
        path = spec if isinstance(spec, Path) else checkpoint_named(name, game or "hex")
        if not name or not path.exists():
            raise InputError(f"no such player or checkpoint: {name!r}. A player is {PLAYER_HELP}")
        from hexzero.devices.device import on_threads
        from hexzero.nn.checkpoint import load_checkpoint
        from hexzero.players.network import NetworkPlayer

        with on_threads(threads):
            network = load_checkpoint(path).network.eval()
        options |= {"solver": solver, "without": without}
        player = NetworkPlayer(
            network, simulations, seconds, seed, device, threads, name, **options
        )
    if game is not None:
        player.check_game(new_game(game))
    return player
