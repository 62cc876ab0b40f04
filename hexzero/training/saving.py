"""Writing a run's saves, and reading the newest one back."""

from pathlib import Path

from hexzero.config import TrainConfig, parse
from hexzero.errors import InputError, RunError
from hexzero.nn.checkpoint import all_finite, save_checkpoint, weights_of
from hexzero.nn.network import NetworkSpec
from hexzero.training.learner import Learner
from hexzero.training.monitor import Monitor
from hexzero.training.replay import ReplayStore, Shards
from hexzero.training.run_directory import RunDirectory
from hexzero.training.status import Counters, Status


class Saver:
    def __init__(
        self,
        config: TrainConfig,
        spec: NetworkSpec,
        status: Status,
        directory: RunDirectory,
        learner: Learner,
        replay: ReplayStore,
        monitor: Monitor,
    ) -> None:
        self._config, self._spec, self._status, self._directory = config, spec, status, directory
        self._learner, self._replay, self._monitor = learner, replay, monitor
        self._shards: Shards = []
        self._saved_at = 0.0

    def due(self) -> bool:
        return self._status.counters.seconds - self._saved_at >= self._config.saving.seconds

    def save(self) -> None:
        """Shards go first and deletions last, so a crash in between leaves a usable save."""
        counters = self._status.counters
        arrays = self._learner.arrays() | self._monitor.arrays()
        if not all_finite(arrays):
            raise RunError("the weights are no longer finite; try a lower learner.learning_rate")
        shards = self._replay.save()
        header = {
            "config": self._config.model_dump(),
            "starts": self._directory.manifest.starts,
            "counters": counters.model_dump(),
            "shards": shards,
            **self._monitor.header(),
        }
        self._directory.write_state(header, arrays)
        self._status.checkpoint = self._directory.checkpoint_path(counters.step)
        self._write_checkpoint(self._status.checkpoint)
        self._replay.prune(shards + self._shards)
        self._directory.prune_checkpoints(self._config.saving.keep)
        self._shards, self._saved_at = shards, counters.seconds

    def save_best(self) -> None:
        self._write_checkpoint(self._directory.path / "checkpoints" / "best.safetensors")

    def _write_checkpoint(self, path: Path) -> None:
        counters = self._status.counters
        counts = {"step", "games", "positions", "evaluations", "core_seconds"}
        notes = counters.model_dump(include=counts) | {"minutes": counters.seconds / 60}
        save_checkpoint(path, self._spec, weights_of(self._learner.average), **notes)

    def restore(self) -> bool:
        """False if the run has no save yet."""
        saved = self._directory.newest_state()
        if saved is None:
            return False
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
            self._learner.restore(arrays, header["format_version"])
            self._monitor.restore(header, arrays)
            self._shards = [(int(number), int(size)) for number, size in header["shards"]]
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            path = self._directory.path
            raise InputError(f"{path}: the save does not fit the run: {error}") from None
        self._replay.restore(self._shards, self._status.counters.positions)
        return True
