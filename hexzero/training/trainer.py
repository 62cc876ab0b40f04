"""The training loop."""

import errno
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch

from hexzero.config import Natural, Settings, TrainConfig, parse
from hexzero.errors import InputError, RunError
from hexzero.evaluation.arena import MatchResult
from hexzero.nn.checkpoint import all_finite, save_checkpoint, weights_of
from hexzero.nn.device import use_threads
from hexzero.nn.network import NetworkSpec
from hexzero.seeds import derive_seed
from hexzero.selfplay.games import game_count, position_count
from hexzero.selfplay.worker import Harvest, Order
from hexzero.training.curves import Curves
from hexzero.training.learner import Learner, prefixed, under
from hexzero.training.meters import Meters
from hexzero.training.monitor import Monitor, score_curves
from hexzero.training.replay import ReplayStore, Shards
from hexzero.training.resources import plan_resources
from hexzero.training.run_directory import RunDirectory
from hexzero.training.starting import check_resumable, first_network, new_run_path
from hexzero.training.supply import ORDER_SECONDS, Supply, labelled

log = logging.getLogger(__name__)


class Counters(Settings, frozen=False):
    step: Natural = 0
    samples: Natural = 0
    games: Natural = 0
    positions: Natural = 0
    evaluations: int = 0
    stale_games: Natural = 0
    next_stream: Natural = 0
    seconds: float = 0
    measuring_seconds: float = 0
    measured_step: int = -1


@dataclass
class Status:
    """What a progress display is shown, and what train() returns."""

    run_dir: Path
    counters: Counters
    activity: str = "starting"
    latest: dict[str, float] = field(default_factory=dict)
    checkpoint: Path | None = None
    final_match: MatchResult | None = None
    signal: int | None = None  # the one that ended the run early


class Trainer:
    def __init__(
        self, config: TrainConfig, show: Callable[[Status], None], cleanup: ExitStack
    ) -> None:
        self._began = time.monotonic()
        self._config, self._show = config, show
        self._spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
        self._resources = resources = plan_resources(config)
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        use_threads(resources.learner_threads)
        if config.resume:
            check_resumable(config)
        torch.manual_seed(derive_seed(config.seed, "weights"))
        network = first_network(self._spec, None if config.resume else config.init_from)
        self._learner = Learner(network, config.learner, resources.device, config.seed)
        if config.selfplay.backend == "ray":
            from hexzero.selfplay import ray_cluster  # noqa: F401  (fails before a folder is made)

        path = Path(config.resume or config.run_dir or new_run_path(config)).expanduser()
        self.status = Status(path, Counters())
        cleanup.enter_context(self._catching_signals())
        self._run = RunDirectory(path, resume=bool(config.resume))
        cleanup.callback(self._run.close)
        self._replay = ReplayStore(
            path / "replay", self._spec, config.replay, resources.learner_threads
        )
        self._monitor = Monitor(config, self._spec, str(resources.device), self._interrupted)
        self._saved_shards: Shards = []
        if not self._restore() and config.resume and config.init_from:
            # The run died before its first save.
            network = first_network(self._spec, config.init_from)
            self._learner = Learner(network, config.learner, resources.device, config.seed)
        self._counters = counters = self.status.counters
        self._began -= counters.seconds
        settings = self._run.record_start(config, counters.step)
        self._curves = Curves(path / "tensorboard", counters.step)
        self._curves.text(counters.step, "config", settings)
        self._supply = Supply(config, self._spec, resources, counters.next_stream, self._spent)
        cleanup.callback(self._supply.close)
        self._meters = Meters()
        self._published = -float("inf"), self._new_order()
        self._saved_at = 0.0

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def note(number: int, _: object) -> None:
            self.status.signal = number

        watched = (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = [signal.signal(number, note) for number in watched]
        try:
            yield
        finally:
            for number, handler in zip(watched, previous, strict=True):
                signal.signal(number, handler)

    def _interrupted(self) -> bool:
        return self.status.signal is not None

    def _spent(self) -> bool:
        config, counters = self._config, self._counters
        counters.seconds = time.monotonic() - self._began
        return (
            self._interrupted()
            or (config.max_steps is not None and counters.step >= config.max_steps)
            or (config.max_minutes is not None and counters.seconds >= 60 * config.max_minutes)
        )

    def run(self) -> None:
        counters, config = self._counters, self._config
        self._save()
        if not self._spent():
            self._supply.start(self._order())
        elif config.resume and not self._interrupted():
            log.warning("the budget is already spent: raise max_minutes or max_steps to go on")
        while not self._spent():
            self._work()
            if self._meters.seconds >= max(5, counters.seconds / 500):
                self._log()
            if counters.measuring_seconds < config.evaluation.share * counters.seconds:
                self._measure()
            if counters.seconds - self._saved_at >= config.saving.seconds:
                self._save()
            self._show(self.status)
        self._supply.close()
        self._log()
        self._save()
        if config.evaluation.share and not self._interrupted():
            self._measure()
            self._save()
        if config.evaluation.final_games and not self._interrupted():
            self._final_match()

    def _work(self) -> None:
        """One gradient step if the data allows it, and otherwise some self-play."""
        counters, learner = self._counters, self._learner
        reuse = self._config.learner.reuse
        owed = counters.positions * reuse - counters.samples
        lacking = self._config.replay.min_positions - self._replay.window.positions
        allowance = (self._config.selfplay.max_lead * learner.batch_size - owed) / reuse
        for slot, harvest in self._supply.arrived(self._order(), max(allowance, lacking)):
            self._take(slot, harvest)
        if owed >= learner.batch_size and lacking <= 0:
            self.status.activity = "training"
            self._meters.step(learner.train(self._replay.window, counters.step), learner.batch_size)
            counters.step += 1
            counters.samples += learner.batch_size
        else:
            for source, harvest in self._supply.more(self._order(fresh=True)):
                self._take(source, harvest)

    def _new_order(self) -> Order:
        step = self._counters.step
        weights = weights_of(self._learner.average)
        return Order(step, weights, self._config.starts(step), ORDER_SECONDS)

    def _order(self, fresh: bool = False) -> Order:
        when, order = self._published
        lag = self._counters.step - order.step
        due = time.monotonic() - when > ORDER_SECONDS / 2
        if lag and (fresh or due or 4 * lag > self._config.selfplay.max_staleness):
            self._published = time.monotonic(), self._new_order()
        return self._published[1]

    def _take(self, slot: int | None, harvest: Harvest) -> None:
        counters = self._counters
        staleness = counters.step - harvest.step
        self._meters.harvest(harvest, slot, staleness)
        counters.evaluations += harvest.evaluations
        if staleness > self._config.selfplay.max_staleness:
            counters.stale_games += game_count(harvest.games)
            return
        counters.games += game_count(harvest.games)
        counters.positions += position_count(harvest.games)
        self._replay.add(labelled(harvest), counters.positions)

    def _record(self, numbers: dict[str, float]) -> None:
        self.status.latest |= numbers
        self._curves.scalars(self._counters.step, numbers)

    def _log(self) -> None:
        counters = self._counters
        totals = {
            "progress/minutes": counters.seconds / 60,
            "progress/games": counters.games,
            "progress/replay_positions": self._replay.window.positions,
        }
        if self._supply.fleet:
            totals["workers/replaced"] = self._supply.fleet.replaced
            totals["workers/stale_games"] = counters.stale_games
        self._record(self._meters.numbers() | totals)
        self._meters = Meters()

    def _measure(self) -> None:
        counters, began = self._counters, time.monotonic()
        # Measuring before the window has filled would only delay the first step.
        if counters.step in (0, counters.measured_step):
            return
        self.status.activity = "evaluating"
        self._show(self.status)
        weights = weights_of(self._learner.average)
        if report := self._monitor.measure(weights, counters.step):
            counters.measured_step = counters.step
            self._record(report.numbers)
            self._curves.picture(counters.step, "policy", report.picture)
            if report.best:
                self._write_checkpoint(self._run.path / "checkpoints" / "best.safetensors")
        counters.measuring_seconds += time.monotonic() - began

    def _final_match(self) -> None:
        self.status.activity = "playing the final match"
        self._show(self.status)
        weights, cores = weights_of(self._learner.average), self._resources.cores
        match = self._monitor.final_match(weights, self._counters.step, threads=cores)
        if not self._interrupted():
            self.status.final_match = match
            self._record(score_curves(match, "final"))

    def _write_checkpoint(self, path: Path) -> None:
        counters = self._counters
        notes = {"step": counters.step, "games": counters.games, "minutes": counters.seconds / 60}
        save_checkpoint(path, self._spec, weights_of(self._learner.average), **notes)

    def _save(self) -> None:
        """Shards go first and deletions last, so a crash in between leaves a usable save."""
        counters = self._counters
        counters.next_stream = self._supply.next_stream
        arrays = self._learner.arrays() | prefixed("rival", self._monitor.rival)
        if not all_finite(arrays):
            raise RunError("the weights are no longer finite; try a lower learner.learning_rate")
        shards = self._replay.save()
        header = {
            "config": self._config.model_dump(),
            "counters": counters.model_dump(),
            "shards": shards,
            "matchups": self._monitor.matchups,
        }
        self._run.write_state(header, arrays)
        self.status.checkpoint = self._run.checkpoint_path(counters.step)
        self._write_checkpoint(self.status.checkpoint)
        self._replay.prune(shards + self._saved_shards)
        self._run.prune_checkpoints(self._config.saving.keep)
        self._saved_shards, self._saved_at = shards, counters.seconds

    def _restore(self) -> bool:
        saved = self._run.newest_state()
        if saved is None:
            return False
        header, arrays = saved
        try:
            self.status.counters = parse(Counters, header["counters"])
            self._learner.restore(arrays)
            self._monitor.matchups = [(a, b, pairs) for a, b, pairs in header["matchups"]]
            self._saved_shards = [(int(number), int(size)) for number, size in header["shards"]]
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{self._run.path}: the save does not fit the run: {error}") from None
        self._monitor.rival = under("rival", arrays)
        self._replay.restore(self._saved_shards, self.status.counters.positions)
        return True


def train(config: TrainConfig, show: Callable[[Status], None] = lambda _: None) -> Status:
    """Runs until the budget is spent, or SIGINT or SIGTERM arrives, and saves."""
    try:
        with ExitStack() as cleanup:
            trainer = Trainer(config, show, cleanup)
            trainer.run()
            return trainer.status
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        where = error.filename or "the run directory"
        raise RunError(
            f"{'the disk is full: ' * full}cannot write {where} ({error.strerror}). "
            "The last save is intact, and resume=DIR continues from it."
        ) from error
