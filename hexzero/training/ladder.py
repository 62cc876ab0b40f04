"""Measures the network's strength while it trains, and at the end."""

import time
from dataclasses import dataclass, replace
from typing import Any

import torch

from hexzero.base.seeds import derive_seed
from hexzero.base.storage import Arrays
from hexzero.config.run import TrainConfig
from hexzero.evaluation import objective
from hexzero.evaluation.arena import MatchResult, play_match
from hexzero.evaluation.ratings import Matchup, fit_ratings
from hexzero.evaluation.scoring import SOLVER_BUDGETS, Scoring
from hexzero.evaluation.solved import SOLVED_SIZES, VALUED_SIZES, solved_share, solved_value_error
from hexzero.games import GAMES, mover, traits
from hexzero.learning.learner import prefixed, under
from hexzero.nn.checkpoint import build_network
from hexzero.nn.spec import NetworkSpec
from hexzero.players.base import BuiltInPlayer
from hexzero.players.loading import load_player
from hexzero.players.network import NetworkPlayer
from hexzero.records.record import Record
from hexzero.training.status import Status

ANCHOR = "heuristic"
UCT_RUNGS = ("uct:1000", "uct:10000")  # above the anchor, in the games that `uct` plays
OUTCLASSED = 0.85  # a score that moves the ladder up a rung


@dataclass(frozen=True)
class Report:
    numbers: dict[str, float]
    picture: bytes
    best: bool


@dataclass(frozen=True)
class Frozen:
    """A network of this run, with the search that it was rated with."""

    name: str
    simulations: int
    weights: Arrays


def _score_curves(match: MatchResult, group: str) -> dict[str, float]:
    low, high = match.interval
    return {
        f"{group}/score": match.score or 0,
        f"{group}/score_low": low,
        f"{group}/score_high": high,
    }


class Ladder:
    """Each measurement plays `heuristic`, the ladder's current rung and the last one measured.

    Above the game's bots, the rungs are networks of this run, each frozen at the moment when it
    outclassed the rung below. So the ladder has no top, and few links tie it to `heuristic`.
    Measurements take `evaluation.share` of the run's time.
    """

    def __init__(self, config: TrainConfig, spec: NetworkSpec, status: Status, device: str) -> None:
        self._config, self._spec, self._status = config, spec, status
        self._scoring = Scoring(
            config.evaluation.simulations,
            threads=torch.get_num_threads(),
            device=device,
            without=config.without,
        )
        self._credited_until = 0.0
        self._start = spec.game.start()
        self._matchups: list[Matchup] = []
        self._uct_rungs = UCT_RUNGS if traits(self._start).playouts else ()
        # So many of the first were played with a solver. They are kept, but are on another scale.
        self._with_solver = 0
        self._frozen: dict[str, Frozen] = {}  # the "rival", measured last, and the "rung"

    def players(self) -> str:
        """How the network plays for each curve."""
        return (
            f"heuristic, elo and ladder: {self._scoring}\n"
            f"final/score: {Scoring(self._config.evaluation.final_simulations)}\n"
            f"final/objective: {Scoring(objective.SIMULATIONS)}\n"
            "solved: the raw policy and value"
        )

    def header(self) -> dict[str, Any]:
        frozen = {role: (f.name, f.simulations) for role, f in self._frozen.items()}
        return {"matchups": self._matchups, "frozen": frozen, "with_solver": self._with_solver}

    def arrays(self) -> Arrays:
        parts = (prefixed(role, frozen.weights) for role, frozen in self._frozen.items())
        return {name: array for part in parts for name, array in part.items()}

    def restore(self, header: dict[str, Any], arrays: Arrays) -> None:
        self._credited_until = header["counters"]["seconds"]
        self._matchups = [(a, b, pairs) for a, b, pairs in header["matchups"]]
        simulations = header["config"]["evaluation"]["simulations"]
        implied = {"rival": (self._matchups[-1][0], simulations)} if self._matchups else {}
        self._frozen = {
            role: Frozen(name, simulations, under(role, arrays))
            for role, (name, simulations) in header.get("frozen", implied).items()
        }
        self._with_solver = header.get("with_solver", 0)
        # Releases 0.1 and 0.2 rated with self-play's solver.
        budgets = (header["config"]["search"].get(key) for key in SOLVER_BUDGETS)
        if "with_solver" not in header and any(budgets):
            self._with_solver = len(self._matchups)
            for role, frozen in self._frozen.items():
                self._frozen[role] = replace(frozen, name=f"{frozen.name}, solvers off")

    def _interrupted(self) -> bool:
        return self._status.signal is not None

    def unmeasured(self) -> bool:
        counters, share = self._status.counters, self._config.evaluation.share
        # Measuring before the window has filled would only delay the first step.
        return share > 0 and counters.step not in (0, counters.measured_step)

    def due(self) -> bool:
        counters, share = self._status.counters, self._config.evaluation.share
        counters.earned_measuring_seconds += share * (counters.seconds - self._credited_until)
        self._credited_until = counters.seconds
        return counters.measuring_seconds < counters.earned_measuring_seconds and self.unmeasured()

    def _player(self, frozen: Frozen, threads: int | None = None) -> NetworkPlayer:
        threads = threads or self._scoring.threads
        scoring = replace(self._scoring, simulations=frozen.simulations, threads=threads)
        seed = derive_seed(self._config.seed, frozen.name)
        return scoring.player(build_network(self._spec, frozen.weights).eval(), frozen.name, seed)

    def _match(self, player: BuiltInPlayer, opponent: BuiltInPlayer, games: int) -> MatchResult:
        seed = derive_seed(self._config.seed, player.name, opponent.name)
        return play_match(player, opponent, self._start, games, seed, stop=self._interrupted)

    def _bot(self, name: str, step: int) -> BuiltInPlayer:
        return load_player(name, seed=derive_seed(self._config.seed, name, step))

    def _outclassed(self) -> set[str]:
        return {
            opponent
            for _, opponent, pairs in self._matchups[self._with_solver :]
            if sum(map(sum, pairs)) >= OUTCLASSED * sum(map(len, pairs))
        }

    def _bots_left(self) -> list[str]:
        """A bot that is outclassed no longer tells networks apart."""
        beaten = self._outclassed()
        return [bot for bot in (ANCHOR, *self._uct_rungs) if bot not in beaten]

    def _promote(self, current: Frozen) -> None:
        rung = self._frozen.get("rung")
        self._frozen["rival"] = current
        if not self._bots_left() and (rung is None or rung.name in self._outclassed()):
            self._frozen["rung"] = current

    def measure(self, weights: Arrays) -> Report | None:
        """None if it was interrupted."""
        counters, began = self._status.counters, time.monotonic()
        if report := self._play(weights, counters.step):
            counters.measured_step = counters.step
        counters.measuring_seconds += time.monotonic() - began
        return report

    def _play(self, weights: Arrays, step: int) -> Report | None:
        settings, name = self._config.evaluation, f"step {step}"
        current = Frozen(name, settings.simulations, weights)
        player, past = self._player(current), dict(self._frozen)
        opponents = {bot: self._bot(bot, step) for bot in (ANCHOR, *self._bots_left()[:1])}
        opponents |= {frozen.name: self._player(frozen) for frozen in past.values()}
        matches = {
            key: self._match(player, rival, settings.games) for key, rival in opponents.items()
        }
        if self._interrupted():
            return None
        self._matchups += [(name, key, match.pairs) for key, match in matches.items()]
        self._promote(current)

        ratings = fit_ratings(self._matchups[self._with_solver :], ANCHOR, intervals=[name])
        own = next(rating for rating in ratings if rating.name == name)
        numbers = _score_curves(matches[ANCHOR], "heuristic") | {"elo/rating": own.elo}
        # After a perfect score, one end of the interval would show nothing but the prior.
        for end, limit, open_end in zip(
            ("low", "high"), own.interval, ("at most", "at least"), strict=True
        ):
            if own.bound != open_end:
                numbers[f"elo/rating_{end}"] = limit
        tags = {bot.replace(":", "_"): bot for bot in self._uct_rungs}
        tags |= {role.replace("rival", "previous"): frozen.name for role, frozen in past.items()}
        numbers |= {f"ladder/{t}": matches[o].score or 0 for t, o in tags.items() if o in matches}
        if "rung" in past:
            numbers["ladder/rung_elo"] = next(r.elo for r in ratings if r.name == past["rung"].name)
        if traits(self._start).solved_positions:
            policy = self._player(replace(current, simulations=0))
            numbers |= {f"solved/{n}x{n}": solved_share(policy, n) for n in SOLVED_SIZES}
            for n in {self._start.options["size"], *SOLVED_SIZES}.intersection(VALUED_SIZES):
                numbers[f"solved/value_error_{n}x{n}"] = solved_value_error(policy, n)
        best = own is next(rating for rating in ratings if rating.name.startswith("step"))
        return Report(
            numbers, self._picture(player, [*matches.values()][-1].played[0].record), best
        )

    def finish(self, weights: Arrays, threads: int) -> dict[str, float]:
        """Gives the status its final match and objective, and returns their points."""
        settings, status = self._config.evaluation, self._status
        step, games = status.counters.step, settings.final_games
        player = self._player(Frozen(f"step {step}", settings.final_simulations, weights), threads)
        match = self._match(player, self._bot(ANCHOR, step), games)
        scoring, each = replace(self._scoring, threads=threads), 2 * max(1, games // 4)
        climb = objective.climb(player.network, self._start, each, scoring, self._interrupted)
        if self._interrupted():
            return {}
        status.final_match, status.final_climb = match, climb
        return _score_curves(match, "final") | {"final/objective": climb.score}

    def _picture(self, player: NetworkPlayer, game: Record) -> bytes:
        """The policy at the start, and at two points of one of its games."""
        from hexzero.plots import boards_figure, render  # slow to import

        states = [game.position(int(len(game.moves) * part)) for part in (0, 0.2, 0.5)]
        panels = []
        for state, result in zip(states, player.analyze(states, simulations=0), strict=True):
            side = GAMES[state.game].sides[mover(state)]
            title = f"{side} to move, value {result.value:+.2f}; policy in %"
            panels.append((title, state, dict(zip(result.moves, result.prior, strict=True))))
        return render(boards_figure(panels, columns=1))
