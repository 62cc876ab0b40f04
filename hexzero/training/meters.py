"""Running totals between two points of the curves."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping

from hexzero.selfplay.games import game_count, position_count
from hexzero.selfplay.worker import Harvest

WORKERS_SHOWN = 16
AT_THEIR_STEP = ("learner/learning_rate",)  # and not a mean since the last point


class Meters:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self._means: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        self._rates: Counter[str] = Counter()
        self._latest: dict[str, float] = {}

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def _mean(self, tag: str, total: float, count: float = 1) -> None:
        self._means[tag][0] += total
        self._means[tag][1] += count

    def add(self, numbers: Mapping[str, float], weight: float = 1) -> None:
        for tag, value in numbers.items():
            self._mean(tag, weight * value, weight)

    def step(self, metrics: Mapping[str, float], samples: int) -> None:
        self.add(metrics)
        self._latest = {tag: metrics[tag] for tag in AT_THEIR_STEP if tag in metrics}
        self._rates["throughput/samples_per_s"] += samples

    def harvest(self, harvest: Harvest, slot: int | None, staleness: float) -> None:
        """`staleness` is the mean over its games."""
        games, count = harvest.games, game_count(harvest.games)
        self._mean("games/length", int(games["lengths"].sum()), count)
        self._mean("games/first_player_wins", int((games["winners"] == 0).sum()), count)
        self._mean("games/draws", int((games["winners"] < 0).sum()), count)
        self._rates["throughput/games_per_s"] += count
        self._rates["throughput/positions_per_s"] += position_count(games)
        self._rates["throughput/evaluations_per_s"] += harvest.evaluations
        if slot is not None:
            self._mean("workers/staleness", staleness * count, count)
            if slot < WORKERS_SHOWN:
                self._rates[f"workers/evaluations_per_s/{slot}"] += harvest.evaluations

    def numbers(self) -> dict[str, float]:
        means = {tag: total / count for tag, (total, count) in self._means.items() if count}
        rates = {tag: total / self.seconds for tag, total in self._rates.items()}
        return means | rates | self._latest
