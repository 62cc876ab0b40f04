"""The training loop. It only coordinates: each part has a module of its own."""

import errno
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import torch

from hexzero.base.errors import RunError
from hexzero.base.seeds import derive_seed
from hexzero.config import TrainConfig
from hexzero.devices.device import choose_device, use_threads
from hexzero.games import describe
from hexzero.learning.divergence import DivergenceGuard
from hexzero.learning.learner import Learner
from hexzero.learning.pulse import Pulse
from hexzero.nn.network import NetworkSpec
from hexzero.probe.running import checked_paths
from hexzero.resources.cards import check_sharing
from hexzero.resources.cores import plan_resources
from hexzero.resources.memory import check_memory, naming_exhaustion
from hexzero.runs.directory import RunDirectory
from hexzero.runs.manifest import named_by
from hexzero.runs.replay import ReplayStore
from hexzero.runs.sources import Sources
from hexzero.selfplay.fleet import SelfPlayError
from hexzero.selfplay.games import game_count
from hexzero.selfplay.worker import Harvest, games_in_flight
from hexzero.training.budget import Budget
from hexzero.training.callbacks import Callback, build_callbacks
from hexzero.training.evaluating import Evaluator
from hexzero.training.health import Health
from hexzero.training.monitor import Monitor
from hexzero.training.pacing import Pacer
from hexzero.training.playing import describe_starts, rule_curves
from hexzero.training.reporting import Reporter
from hexzero.training.saving import Saver
from hexzero.training.signals import stopping_on_signals
from hexzero.training.starting import (
    check_resumable,
    first_network,
    new_run_path,
)
from hexzero.training.status import Counters as Counters
from hexzero.training.status import Status as Status
from hexzero.training.supply import Supply, require_backend

log = logging.getLogger(__name__)


class Trainer:
    """Callbacks may use `config`, `status`, `learner`, `replay`, `log`, `save` and `stop`."""

    def __init__(
        self,
        config: TrainConfig,
        show: Callable[[Status], None],
        cleanup: ExitStack,
        callbacks: Sequence[Callback] = (),
        overrides: Sequence[str] = (),
    ) -> None:
        began = time.monotonic()
        self.config = config
        self._stopped = self._save_wanted = False
        self._callbacks = [*build_callbacks(config.callbacks), *callbacks]
        spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
        require_backend(config)
        self._resources = resources = plan_resources(config)
        check_sharing(config, resources)
        check_memory(config, resources)
        cleanup.callback(torch.set_num_threads, torch.get_num_threads())
        use_threads(resources.learner_threads)
        if config.resume:
            check_resumable(config)
        sources = Sources(config, named_by(overrides))
        torch.manual_seed(derive_seed(config.seed, "weights"))
        network = first_network(spec, sources.init_from)
        probing = time.monotonic()
        cleanup.enter_context(checked_paths(config, resources.device))
        began += time.monotonic() - probing  # or a short run's first start would be all probe
        self.learner = learner = Learner(network, config.learner, resources.device, config.seed)
        teacher, records = sources.teacher, sources.records

        path = Path(config.resume or config.run_dir or new_run_path(config)).expanduser()
        self.status = status = Status(path, Counters(), device=str(choose_device(config.device)))
        cleanup.enter_context(stopping_on_signals(status, self.save))
        directory = RunDirectory(path, resume=bool(config.resume))
        cleanup.callback(directory.close)
        self.replay = ReplayStore(path / "replay", spec, config.window, resources.learner_threads)
        monitor = Monitor(config, spec, str(resources.device), self._interrupted)
        self._saver = Saver(config, spec, status, directory, learner, self.replay, monitor)
        self._saver.restore()

        counters = status.counters
        settings = directory.record_start(
            config, counters.step, overrides, status.device, sources.notes
        )
        sources.keep(directory)
        self._other_games_only = not (counters.games or config.records)
        self._reporter = Reporter(status, show)
        self._reporter.describe(config, settings, directory.manifest.overrides)
        self._budget = Budget(config, counters, began, resources.busy_cores)
        players = resources.workers + resources.trainer_plays
        games = players * (config.selfplay.games or games_in_flight(spec, resources.device.type))
        self._pacer = Pacer(config, counters, learner, self.replay, self._budget, games, teacher)
        pulse = Pulse(learner, self.replay.window, has_value=config.learner.value_weight > 0)
        self._guard = DivergenceGuard(config.learner.learning_rate, pulse.fault)
        self._health = Health(learner)
        self._evaluator = Evaluator(config.evaluation, status, learner, monitor, self._reporter)
        plays = teacher.spec.model_copy(update={"game": config.game}) if teacher else spec
        self._supply = Supply(config, plays, resources, counters.next_stream, self._done, records)
        cleanup.callback(self._supply.close)

    def log(self, numbers: Mapping[str, float]) -> None:
        """Adds to the curves of these tags. Each point is the mean of what came since the last."""
        self._reporter.meters.add(numbers)

    def save(self) -> None:
        """Asks for a save, once the current step is over."""
        self._save_wanted = True

    def stop(self) -> None:
        """Ends the run as if its budget were spent."""
        self._stopped = True

    def run(self) -> None:
        self._save()
        self._notify("on_start")
        try:
            self._loop()
        except SelfPlayError:
            if self._guard.trusted():  # the learner is whole, so its work can be kept
                self._save()
            raise
        self._guard.require_calm()
        self._flush()
        self._save()
        self._supply.close()
        if self._evaluator.unmeasured() and not self._interrupted():
            self._measure()
            self._save()
        if self._other_games_only and self.status.counters.step and self._budget.share() == 1:
            log.warning(
                "no game of %s was finished, so it was not trained on: see `curriculum`, or give "
                "the run a larger budget",
                describe(self.config.game.start()),
            )
        learned = self.status.counters.step > 0 or self.config.max_steps == 0
        if self.config.evaluation.final_games and learned and not self._interrupted():
            self._evaluator.final_match(self._resources.cores)
        self._notify("on_end")

    def _loop(self) -> None:
        if not self._done():
            self._supply.start(self._pacer.order())
            self._note_playing()
        elif self.config.resume and self._budget.spent():
            log.warning(
                "the budget is already spent: raise max_minutes, max_steps or max_positions"
            )
        while not self._done():
            self._work()
            self.status.spent = self._budget.share()
            if self._reporter.due():
                self._flush()
            if self._evaluator.due() and self._guard.trusted():
                self._measure()
            if (self._save_wanted or self._saver.due()) and self._guard.trusted():
                self._save()
            self._reporter.show()

    def _interrupted(self) -> bool:
        return self.status.signal is not None

    def _done(self) -> bool:
        return self._budget.spent() or self._stopped or self._interrupted()

    def _notify(self, hook: str, *arguments: object) -> None:
        for callback in self._callbacks:
            try:
                getattr(callback, hook)(self, *arguments)
            except Exception:
                if hook != "on_save" and self._guard.trusted():
                    self._write_save()  # a slip in a callback should not cost the run its work
                raise

    def _work(self) -> None:
        """One gradient step if the data allows it, and otherwise some self-play."""
        pacer, supply = self._pacer, self._supply
        for slot, harvest in supply.arrived(pacer.order(), pacer.allowance()):
            self._take(slot, harvest)
        if pacer.may_step():
            self.status.activity = "training"
            metrics = pacer.step()
            self._guard.watch(self.status.counters.step, metrics)
            self._reporter.meters.step(metrics, self.learner.batch_size)
            self._notify("on_step", metrics)
        else:
            for source, harvest in supply.more(pacer.order(fresh=True)):
                self._take(source, harvest)

    def _take(self, slot: int | None, harvest: Harvest) -> None:
        ages = self._pacer.staleness(harvest)
        self._note_playing()
        self._reporter.meters.harvest(harvest, slot, float(ages.sum()) / max(1, len(ages)))
        if games := self._pacer.admit(harvest):
            self._health.observe(games, self._reporter.meters)
            rules = rule_curves(self.config.game, games)
            self._reporter.meters.add(rules, game_count(games))
            self._other_games_only &= not rules["playing/own_game"]
            self._notify("on_games", games)

    def _note_playing(self) -> None:
        if not self.config.records:
            self.status.playing = describe_starts(self.config.game, self._pacer.order().starts)

    def _flush(self) -> None:
        totals = self._health.numbers()
        totals["progress/replay_positions"] = self.replay.window.positions
        if fleet := self._supply.fleet:
            totals["workers/replaced"] = fleet.replaced
            totals["workers/stale_games"] = self.status.counters.stale_games
        self._reporter.flush(totals)

    def _measure(self) -> None:
        if report := self._evaluator.measure():
            if report.best:
                self._saver.save_best()
            self._notify("on_evaluation", report.numbers)

    def _write_save(self) -> None:
        self._save_wanted = False
        self.status.counters.next_stream = self._supply.next_stream
        self._saver.save()

    def _save(self) -> None:
        self._write_save()
        self._notify("on_save")


def train(
    config: TrainConfig,
    show: Callable[[Status], None] = lambda _: None,
    *,
    callbacks: Sequence[Callback] = (),
    overrides: Sequence[str] = (),
) -> Status:
    """Runs until the budget is spent or a signal arrives, and saves. `overrides` label the run."""
    try:
        with naming_exhaustion(), ExitStack() as cleanup:
            trainer = Trainer(config, show, cleanup, callbacks, overrides)
            trainer.run()
            return trainer.status
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise RunError(str(error)) from error
        raise RunError(
            f"the disk is full: cannot write {error.filename or 'to the run directory'} "
            f"({error.strerror}). The last save is intact, and resume=DIR continues from it."
        ) from error
