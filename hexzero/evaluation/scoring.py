"""How a network plays wherever it is scored: in the curves, at a run's end and in commands."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.base.seeds import derive_seed
from hexzero.games import new_game
from hexzero.games.mcts import search_options
from hexzero.players.base import BuiltInPlayer
from hexzero.players.loading import DEFAULT_TIMEOUT, load_player

if TYPE_CHECKING:
    from hexzero.config.device import FastPath
    from hexzero.nn.network import Network
    from hexzero.players.network import NetworkPlayer

Spec = str | PathLike[str]  # a PLAYER of the command line
Progress = Callable[[int, int], None]  # is told how much is done, and of how much

SOLVER_BUDGETS = ("solver_nodes", "root_solver_nodes")
_GUMBEL = ("considered", "noise", "c_visit", "c_scale", "q_floor")
_PUCT = ("c_puct", "dirichlet_alpha", "dirichlet_weight", "temperature", "temperature_moves")
_IN_THE_TREE = ("considered", "c_visit", "c_scale", "q_floor", "c_puct", "transpositions")


def _unmet(search: Mapping[str, Any]) -> Iterator[tuple[Sequence[str], str]]:
    """Options that do nothing in this search, with what they lack."""
    if search.get("simulations") == 0:
        yield (*_IN_THE_TREE, "parallel"), "a search, and 0 simulations is the raw policy"
    if "seconds" not in search:
        yield ("extra_seconds",), "a search by the clock"
    if not search["tactics"]:
        yield (*SOLVER_BUDGETS, "defend"), "tactics=true"
    if not search["solver"]:
        yield ("defend",), "the solver"
    if search["algorithm"] == "puct":
        yield _GUMBEL, "algorithm=gumbel"
    else:
        yield _PUCT, "algorithm=puct"


def search_of(player: BuiltInPlayer) -> dict[str, Any] | None:
    """A network player's settings, or None for any other player."""
    search = getattr(player, "search", None)
    return search if isinstance(search, dict) else None


@dataclass
class Scoring:
    """The solvers are off, as with them even an untrained network beats `heuristic`.

    `search` has search options, and may also give `simulations`, `seconds` or `solver`.
    """

    simulations: int = 32
    seconds: float = 0
    solver: bool = False
    search: Mapping[str, Any] = field(default_factory=dict)
    threads: int = 1
    device: str = "auto"
    without: Sequence["FastPath"] = ()
    timeout: float = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        options = dict(self.search)
        # A clock is also an HTTP bot's.
        self._named = [key for key in options if key != "seconds"]
        self.solver = options.pop("solver", self.solver)
        if not isinstance(self.solver, bool):
            raise InputError(f"solver must be true or false, not {self.solver!r}")
        search_options(**options)
        if "simulations" in options and options.get("seconds"):
            raise InputError("give a search simulations or seconds, not both")
        self.seconds = options.pop("seconds", 0 if "simulations" in options else self.seconds)
        self.simulations = options.pop("simulations", self.simulations)
        self.search = options

    def __str__(self) -> str:
        if self.seconds:
            words = [f"{self.seconds:g} s a turn"]
        else:
            words = [f"{self.simulations} simulations" if self.simulations else "the raw policy"]
        if not any(key in self.search for key in (*SOLVER_BUDGETS, "tactics")):
            words.append("solvers on" if self.solver and self._searches else "solvers off")
        options = (f"{key}={json.dumps(value)}" for key, value in self.search.items())
        return ", ".join([*words, *options]).replace('"', "")

    @property
    def _searches(self) -> bool:
        return bool(self.simulations or self.seconds)

    def _arguments(self) -> dict[str, Any]:
        names = "simulations", "seconds", "solver", "threads", "device", "without"
        return {name: getattr(self, name) for name in names} | dict(self.search)

    def player(self, network: "Network", name: str, seed: int) -> "NetworkPlayer":
        from hexzero.players.network import NetworkPlayer

        return NetworkPlayer(network, seed=seed, name=name, **self._arguments())

    def open(self, spec: Spec, game: str | None, seed: int) -> BuiltInPlayer:
        return load_player(spec, game, seed=seed, timeout=self.timeout, **self._arguments())

    def _check_options(self, players: Sequence[BuiltInPlayer]) -> None:
        search = next(filter(None, map(search_of, players)), None)
        if search is None and self._named:
            names = ", ".join(player.name for player in players)
            raise InputError(f"the search option {self._named[0]} needs a network, not {names}")
        for keys, need in _unmet(search) if search else ():
            if idle := [key for key in keys if self.search.get(key)]:
                raise InputError(f"the search option {idle[0]} needs {need}")


@contextmanager
def open_players(
    specs: Sequence[Spec], scorings: Sequence[Scoring], game: str | None, seed: int
) -> Iterator[list[BuiltInPlayer]]:
    """Shipped players are opened last, as the others may say which game is meant."""
    players: dict[int, BuiltInPlayer] = {}
    shipped = [str(spec).partition(":")[0] == "pretrained" for spec in specs]
    with ExitStack() as stack:
        for index in sorted(range(len(specs)), key=shipped.__getitem__):
            player = scorings[index].open(specs[index], game, derive_seed(seed, index))
            players[index] = stack.enter_context(player)
            game = game or (player.start.game if player.start else None)
        yield [players[index] for index in range(len(specs))]


@contextmanager
def scored_players(
    specs: Sequence[Spec], scorings: Sequence[Scoring], game: str | None, seed: int
) -> Iterator[list[BuiltInPlayer]]:
    """Also refuses what would do nothing. There is one scoring for all, or one for each."""
    shared = len(scorings) == 1
    with open_players(specs, [*scorings] * (len(specs) if shared else 1), game, seed) as players:
        for index, scoring in enumerate(scorings):
            scoring._check_options(players if shared else [players[index]])
        solves = any(search["solver"] for search in map(search_of, players) if search)
        if any(scoring.solver for scoring in scorings) and not solves:
            raise InputError("the solver needs a network that searches with tactics, and none does")
        yield players


def game_for(
    players: Sequence[BuiltInPlayer], game: str | None, options: Mapping[str, Any] | None
) -> State:
    """The first network's game, with `options` changed."""
    known = next((player.start for player in players if player.start), None)
    own = known.options if known else {}
    start = new_game(game or (known.game if known else "hex"), **own | dict(options or {}))
    for player in players:
        player.check_game(start)
    return start
