"""A run's curves: what is measured of self-play and learning between two points, and reading them.

docs/runs.md lists the tags.
"""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hexzero.base.storage import Arrays
from hexzero.config.base import flatten
from hexzero.config.run import TrainConfig
from hexzero.learning.learner import Learner
from hexzero.runs import config_file
from hexzero.runs.events import EventFile, read_events
from hexzero.runs.manifest import PLACE_KEYS, Manifest, label_of
from hexzero.selfplay.games import VERDICTS, game_count, position_count
from hexzero.selfplay.worker import Harvest
from hexzero.training.budget import Counters

WORKERS_SHOWN = 16
AT_THEIR_STEP = ("learner/learning_rate",)  # and not a mean since the last point
OPENING_MOVES, OPENING_GAMES = 6, 200
ASSESSING_SHARE = 0.01  # of the time


def read_curves(run_dir: str | Path) -> dict[str, list[tuple[int, float]]]:
    """A run's scalars as (step, value), by tag, in the order written."""
    curves = defaultdict(list)
    for event in read_events(Path(run_dir) / "tensorboard"):
        for value in event.summary.value:
            if value.HasField("simple_value"):
                curves[value.tag].append((event.step, value.simple_value))
    return dict(curves)


class Curves:
    """`latest` has each curve's last point."""

    def __init__(
        self, run_dir: Path, config: TrainConfig, counters: Counters, learner: Learner
    ) -> None:
        self.file = EventFile(run_dir / "tensorboard", counters.step)
        self.latest: dict[str, float] = {}
        self.saw_own_game = False  # and not only a curriculum's
        self._config, self._counters, self._learner = config, counters, learner
        self._openings: deque[bytes] = deque(maxlen=OPENING_GAMES)
        self._next_assessment = 0.0
        self._begin_point()

    def _begin_point(self) -> None:
        self._began = time.monotonic()
        self._sums: dict[str, float] = defaultdict(float)
        self._weights: dict[str, float] = defaultdict(float)
        self._rates: Counter[str] = Counter()
        self._values: dict[str, float] = {}

    def describe(self, manifest: Manifest, players: str) -> None:
        """Labels the run in TensorBoard's Text and HParams tabs."""
        step, overrides = self._counters.step, manifest.overrides
        values = overrides | flatten(self._config.model_dump(exclude=set(PLACE_KEYS)))
        simple = {k: v for k, v in values.items() if isinstance(v, bool | int | float | str)}
        self.file.text(step, "config", config_file.text_of(manifest))
        self.file.hyperparameters(step, {"overrides": label_of(overrides)} | simple)
        self.file.text(step, "players", players)

    def add(self, numbers: Mapping[str, float], weight: float = 1) -> None:
        """The next point of each of these curves is the mean of what was added."""
        for tag, value in numbers.items():
            self._sums[tag] += weight * value
            self._weights[tag] += weight

    def stepped(self, metrics: Mapping[str, float]) -> None:
        self.add(metrics)
        self._values = {tag: metrics[tag] for tag in AT_THEIR_STEP if tag in metrics}
        self._rates["throughput/samples_per_s"] += self._learner.batch_size

    def arrived(self, harvest: Harvest, slot: int | None, ages: np.ndarray) -> None:
        """Stale games count too. `slot` is their worker's, and `ages` their staleness."""
        games, count = harvest.games, game_count(harvest.games)
        self._rates["throughput/games_per_s"] += count
        self._rates["throughput/positions_per_s"] += position_count(games)
        self._rates["throughput/evaluations_per_s"] += harvest.evaluations
        by_game = {
            "games/length": games["lengths"],
            "games/first_player_wins": games["winners"] == 0,
            "games/draws": games["winners"] < 0,
        }
        if slot is not None:
            by_game["workers/staleness"] = ages
            if slot < WORKERS_SHOWN:
                self._rates[f"workers/evaluations_per_s/{slot}"] += harvest.evaluations
        if count:
            self.add({tag: float(values.mean()) for tag, values in by_game.items()}, count)

    def admitted(self, games: Arrays) -> None:
        """Takes games that the learner has not yet trained on."""
        lengths, own = games["lengths"], self._config.game.start().options
        rules = games["rules"].reshape(len(lengths), -1)[:, : len(own)]
        playing = dict(zip(own, rules.mean(0), strict=True))
        playing["own_game"] = np.all(rules == [*own.values()], axis=1).mean()
        self.add({f"playing/{key}": float(mean) for key, mean in playing.items()}, len(lengths))
        self.saw_own_game |= bool(playing["own_game"])
        for rule, moves in zip(rules, np.split(games["moves"], lengths.cumsum()[:-1]), strict=True):
            self._openings.append(rule.tobytes() + moves[:OPENING_MOVES].tobytes())
        if (verdicts := games.get(VERDICTS)) is not None and (judged := verdicts >= 0).any():
            wrong = verdicts[judged] != games["winners"][judged]
            self.add({"games/false_resignations": float(wrong.mean())}, len(wrong))
        began = time.monotonic()
        if began >= self._next_assessment and position_count(games):
            self.add(self._learner.assess(games), position_count(games))
            self._next_assessment = began + (time.monotonic() - began) / ASSESSING_SHARE

    def record(self, numbers: Mapping[str, float]) -> None:
        """Adds these points at once."""
        self.latest |= numbers
        self.file.scalars(self._counters.step, numbers)

    def due(self) -> bool:
        return time.monotonic() - self._began >= max(5, self._counters.seconds / 500)

    def flush(self, totals: Mapping[str, float]) -> None:
        """Adds a point to each curve, from what has been gathered since the last."""
        counters, seconds = self._counters, time.monotonic() - self._began
        numbers = {tag: total / self._weights[tag] for tag, total in self._sums.items()}
        numbers |= {tag: total / seconds for tag, total in self._rates.items()}
        numbers |= {
            "progress/minutes": counters.seconds / 60,
            "progress/games": counters.games,
            "progress/positions": counters.positions,
        }
        if self._openings:
            numbers["games/distinct_openings"] = len(set(self._openings)) / len(self._openings)
        self.record({**numbers, **self._values, **totals})
        self._begin_point()
