"""Writing a run's saves, and reading the newest one back."""

import logging
from contextlib import suppress
from typing import Any

from hexzero.base.errors import DamagedFileError, InputError, RunError
from hexzero.base.storage import Arrays
from hexzero.config.base import parse
from hexzero.config.run import TrainConfig
from hexzero.learning.learner import Learner, prefixed, under
from hexzero.learning.optimizer import moments_suit
from hexzero.nn.checkpoint import CHECKPOINT, all_finite, save_checkpoint, weights_of
from hexzero.runs.directory import RunDirectory
from hexzero.runs.replay import ReplayStore, Shards
from hexzero.training.budget import Counters
from hexzero.training.ladder import Ladder
from hexzero.training.status import Status

log = logging.getLogger(__name__)


class Saver:
    """A save holds the counters, the learner, the replay window and the ladder."""

    def __init__(
        self,
        config: TrainConfig,
        status: Status,
        directory: RunDirectory,
        learner: Learner,
        replay: ReplayStore,
        ladder: Ladder,
    ) -> None:
        self._config, self._status, self._directory = config, status, directory
        self._learner, self._replay, self._ladder = learner, replay, ladder
        self._spec = learner.network.spec
        self._shards: Shards = []
        self._saved_at = 0.0
        # Each save holds the best network so far, since a later one may replace its file.
        self._best_path = directory.path / "checkpoints" / "best.safetensors"
        self._best_notes: dict[str, Any] = {}
        self._best: Arrays = {}

    def due(self) -> bool:
        return self._status.counters.seconds - self._saved_at >= self._config.saving.seconds

    def save(self) -> None:
        """Shards go first and deletions last, so a crash in between leaves a usable save."""
        counters = self._status.counters
        arrays = self._learner.arrays() | self._ladder.arrays() | prefixed("best", self._best)
        if not all_finite(arrays):
            raise RunError("the weights are no longer finite; try a lower learner.learning_rate")
        shards = self._replay.save()
        header = {
            "config": self._config.model_dump(),
            "starts": self._directory.manifest.starts,
            "counters": counters.model_dump(),
            "shards": shards,
            "best": self._best_notes,
            **self._ladder.header(),
        }
        self._directory.write_state(header, arrays)
        self._status.checkpoint = self._directory.checkpoint_path(counters.step)
        weights = weights_of(self._learner.average)
        save_checkpoint(self._status.checkpoint, self._spec, weights, **self._notes())
        self._replay.prune(shards + self._shards)
        self._directory.prune_checkpoints(self._config.saving.keep)
        self._shards, self._saved_at = shards, counters.seconds

    def save_best(self) -> None:
        self._best, self._best_notes = weights_of(self._learner.average), self._notes()
        save_checkpoint(self._best_path, self._spec, self._best, **self._best_notes)

    def _notes(self) -> dict[str, Any]:
        counters = self._status.counters
        counts = {"step", "games", "positions", "evaluations", "core_seconds"}
        return counters.model_dump(include=counts) | {"minutes": counters.seconds / 60}

    def _restore_best(self, header: dict[str, Any], arrays: Arrays) -> None:
        self._best_notes, self._best = header.get("best", {}), under("best", arrays)
        with suppress(DamagedFileError):
            if self._best_path.exists():
                written, weights = CHECKPOINT.read(self._best_path)
                if written["training"]["step"] <= self._status.counters.step:
                    self._best_notes, self._best = written["training"], weights
                    return
        self._directory.set_aside(self._best_path)
        if self._best:
            save_checkpoint(self._best_path, self._spec, self._best, **self._best_notes)

    def _restore_learner(self, header: dict[str, Any], arrays: Arrays) -> None:
        then, moments = header["config"]["learner"].get("optimizer"), under("optimizer", arrays)
        if moments and not moments_suit(moments, then, self._learner.network, self._config.learner):
            log.warning("learner.optimizer has changed, so it starts with fresh moments")
            arrays = {name: a for name, a in arrays.items() if not name.startswith("optimizer/")}
        self._learner.restore(arrays, header["format_version"])

    def restore(self) -> None:
        if (saved := self._directory.newest_state()) is None:
            return
        header, arrays = saved
        try:
            counts, then = header["counters"], header["config"]
            # The first release kept no credit, and took it from these.
            credit = {
                "earned_samples": counts["positions"] * then["learner"]["reuse"],
                "earned_measuring_seconds": counts["seconds"] * then["evaluation"]["share"],
            }
            cores = {"core_seconds": then["cores"] and then["cores"] * counts["seconds"]}
            self._status.counters = parse(Counters, credit | cores | counts)
            self._restore_learner(header, arrays)
            self._ladder.restore(header, arrays)
            self._shards = [(int(number), int(size)) for number, size in header["shards"]]
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            path = self._directory.path
            raise InputError(f"{path}: the save does not fit the run: {error}") from None
        self._replay.restore(self._shards, self._status.counters.positions)
        last_shard = max((number for number, _ in self._shards), default=0)
        self._directory.rewind(self._status.counters.step, last_shard)
        self._restore_best(header, arrays)
