"""One figure for a network, on a scale that every run of its game shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from hexzero._core import State
from hexzero.base.bundled import RELEASED
from hexzero.base.seeds import derive_seed
from hexzero.evaluation.arena import play_match
from hexzero.evaluation.scoring import Scoring
from hexzero.nn.network import Network

SIMULATIONS = 8  # of the network that climbs
# The rungs, weakest first. A change here changes the scale.
BOTS = ("random", "heuristic")
# A release's player, its simulations, and Gumbel noise, which fills the gap above `heuristic`.
NETWORKS = (("0.1", 1, 2), ("0.1", 1, 1), ("0.1", 8, 0), ("0.2", 8, 0), ("0.2", 64, 0))
# Below this score the next rung would give next to nothing, and it costs more to play.
HOPELESS = 0.25


@dataclass(frozen=True)
class Climb:
    scores: dict[str, float]  # against each rung that was played
    rungs: int

    @property
    def score(self) -> float:
        """The mean over all the rungs. One that was out of reach counts 0."""
        return sum(self.scores.values()) / self.rungs


def climb(
    network: Network,
    start: State,
    games: int,
    scoring: Scoring,
    stop: Callable[[], bool] | None = None,
) -> Climb:
    """Plays `games` against each rung in turn. Every network gets the same openings."""
    scoring = replace(scoring, simulations=SIMULATIONS)
    rungs = {bot: (bot, scoring) for bot in BOTS}
    for release, simulations, noise in NETWORKS:
        if start.game in RELEASED[release]:
            spec = f"pretrained:{release}"
            name = f"{spec} at {simulations}" + f" with noise {noise}" * bool(noise)
            rungs[name] = spec, replace(scoring, simulations=simulations, search={"noise": noise})
    player, scores = scoring.player(network, "network", 0), {}
    for name, (spec, own) in rungs.items():
        seed = derive_seed(0, name)
        rung = own.open(spec, start.game, seed)
        scores[name] = play_match(player, rung, start, games, seed, stop=stop).score or 0
        if scores[name] < HOPELESS:
            break
    return Climb(scores, len(rungs))
