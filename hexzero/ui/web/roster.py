"""The players that a server offers. Requests can only choose among them, by name."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import InputError
from hexzero.config.device import FastPath
from hexzero.games import GAMES, new_game, traits
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.network import Network
from hexzero.players.base import BuiltInPlayer
from hexzero.players.bots import SIMPLE_BOTS, SimpleBot, UctBot
from hexzero.players.clock import TimedPlayer
from hexzero.players.network import NetworkPlayer

MAX_SECONDS = 3.0

# A network's search and UCT's at each level.
LEVELS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "casual": ({"simulations": 0}, {"playouts": 1000}),
    "steady": ({"simulations": 16}, {"playouts": 20_000}),
    "strong": ({"simulations": 400}, {"playouts": 200_000, "seconds": MAX_SECONDS}),
    "ruthless": ({"seconds": MAX_SECONDS}, {"seconds": MAX_SECONDS}),
}
PEOPLE = ("here", "link")
# What each built-in opponent is, in a word or two and in full.
_BUILT_IN = {
    "pretrained": ("network", "the network that comes with hexzero"),
    "uct": ("playouts", "a tree search by random playouts, with no network"),
    "heuristic": ("simple rule", "a simple rule of thumb, with no search"),
    "random": ("any move", "a bot that plays any legal move"),
}


def about(name: str) -> tuple[str, str]:
    return _BUILT_IN.get(name, ("network", "a network that this server was given"))


def effort(name: str, level: str) -> str:
    """How an opponent searches at that level, in words. Empty if it has no levels."""
    if name in SIMPLE_BOTS:
        return ""
    search = LEVELS[level][name == "uct"]
    for unit in ("simulations", "playouts"):
        if unit in search:
            return f"{search[unit]:,} {unit} a move" if search[unit] else "no search"
    return f"{search['seconds']:g} s a turn"


class Roster:
    def __init__(self, checkpoints: Mapping[str, str], without: Sequence[FastPath] = ()) -> None:
        """`checkpoints` maps the names that visitors see to files or run directories."""
        self._without = without
        self._networks: dict[str, dict[str, Network]] = {game: {} for game in GAMES}
        for name, path in checkpoints.items():
            if name in (*SIMPLE_BOTS, *PEOPLE, "uct", "pretrained"):
                raise InputError(f"the player name {name!r} is taken")
            network, _ = load_checkpoint(path)
            self._networks[network.spec.game.name][name] = network.eval()
        for game, networks in self._networks.items():
            try:
                shipped = checkpoint_named("pretrained", game)
            except InputError:
                continue
            networks["pretrained"] = load_checkpoint(shipped)[0].eval()

    def names(self, game: str) -> list[str]:
        return [*self._networks[game], *["uct"] * traits(new_game(game)).playouts, *SIMPLE_BOTS]

    def analyst(self, game: str, name: str | None) -> str:
        """That name if it is a network's, and otherwise the game's first."""
        if not (networks := self._networks[game]):
            remedy = "start it with --player NAME=CHECKPOINT"
            raise InputError(f"the server has no network for {GAMES[game].title}: {remedy}")
        return name if name and name in networks else next(iter(networks))

    def thinker(self, game: str, name: str | None = None, **options: Any) -> NetworkPlayer:
        """A player of its own for one search, so that searches never wait for each other."""
        options.setdefault("seed", secrets.randbits(63))
        network = self._networks[game][self.analyst(game, name)]
        return NetworkPlayer(network, device="cpu", without=self._without, **options)

    def opponent(self, game: str, name: str, level: str) -> BuiltInPlayer:
        """No turn of its is longer than MAX_SECONDS, however large the board."""
        if name not in self.names(game):
            raise InputError(f"choose an opponent from {', '.join(self.names(game))}")
        if level not in LEVELS:
            raise InputError(f"choose a level from {', '.join(LEVELS)}")
        if name in SIMPLE_BOTS:
            return SimpleBot(name, secrets.randbits(63))
        player: TimedPlayer
        if name == "uct":
            player = UctBot(**LEVELS[level][1], seed=secrets.randbits(63))
        else:
            player = self.thinker(game, name, **LEVELS[level][0])
        player.cap(MAX_SECONDS)
        return player
