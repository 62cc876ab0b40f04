"""The training loop: games come in, the learner steps, and the run is measured and saved."""

import errno
import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from hexzero.base.errors import RunError
from hexzero.config.run import TrainConfig
from hexzero.devices.device import choose_device
from hexzero.games import describe
from hexzero.learning.divergence import DivergenceGuard
from hexzero.learning.pulse import Pulse
from hexzero.nn.checkpoint import weights_of
from hexzero.resources.memory import naming_exhaustion
from hexzero.runs.directory import RunDirectory
from hexzero.runs.manifest import named_by
from hexzero.runs.replay import ReplayStore
from hexzero.selfplay.fleet import SelfPlayError
from hexzero.selfplay.worker import Harvest
from hexzero.training.callbacks import Callback, Controls
from hexzero.training.curves import Curves
from hexzero.training.ladder import Ladder
from hexzero.training.pacing import Pacer
from hexzero.training.saving import Saver
from hexzero.training.signals import stopping_on_signals
from hexzero.training.starting import run_path, starting
from hexzero.training.status import Status
from hexzero.training.supply import Supply

log = logging.getLogger(__name__)


class Trainer:
    def __init__(
        self,
        config: TrainConfig,
        show: Callable[[Status], None],
        cleanup: ExitStack,
        callbacks: Sequence[Callback],
        overrides: Sequence[str],
    ) -> None:
        start = cleanup.enter_context(starting(config, named_by(overrides)))
        self._config, self._show, self._callbacks = config, show, [*start.callbacks, *callbacks]
        self._learner, self._resources = learner, resources = start.learner, start.resources
        self._stopped = self._save_wanted = False
        self.status = status = Status(run_path(config), device=str(choose_device(config.device)))
        cleanup.enter_context(stopping_on_signals(status, self._ask_for_save))

        # What a save holds, as the run's newest has it.
        directory = RunDirectory(status.run_dir, resume=bool(config.resume))
        cleanup.callback(directory.close)
        spec, threads = learner.network.spec, resources.learner_threads
        self._replay = replay = ReplayStore(status.run_dir / "replay", spec, config.window, threads)
        self._ladder = Ladder(config, spec, status, str(resources.device))
        self._saver = Saver(config, status, directory, learner, replay, self._ladder)
        self._saver.restore()
        counters = status.counters
        directory.record_start(config, counters.step, overrides, status.device, start.sources.notes)
        start.sources.keep(directory)

        # What lasts only until the run stops.
        self._supply = Supply(config, start, counters.next_stream, self._done)
        cleanup.callback(self._supply.close)
        self._pacer = Pacer(config, start, counters, replay)
        pulse = Pulse(learner, replay.window, has_value=config.learner.value_weight > 0)
        self._guard = DivergenceGuard(config.learner.learning_rate, pulse.fault, learner.least_norm)
        self._curves = Curves(status.run_dir, config, counters, learner)
        self._curves.describe(directory.manifest, self._ladder.players())
        status.latest = self._curves.latest
        self._controls = Controls(
            config, status, learner, replay, self._curves.add, self._ask_for_save, self._stop
        )

    def run(self) -> None:
        config, counters = self._config, self.status.counters
        had_games = bool(counters.games or config.records)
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
        if self._ladder.unmeasured() and not self.status.signal:
            self._measure()
            self._save()
        trained = counters.step and self._pacer.budget.share() == 1
        if trained and not (had_games or self._curves.saw_own_game):
            log.warning(
                "no game of %s was finished, so it was not trained on: see `curriculum`, or give "
                "the run a larger budget",
                describe(config.game.start()),
            )
        learned = counters.step > 0 or config.max_steps == 0
        if config.evaluation.final_games and learned and not self.status.signal:
            self._begin("playing the final match")
            weights = weights_of(self._learner.average)
            self._curves.record(self._ladder.finish(weights, self._resources.cores))
        self._notify("on_end")

    def _loop(self) -> None:
        if not self._done():
            self._dismiss_teacher()
            self._supply.start(self._pacer.order())
            self._note_starts()
        elif self._config.resume and self._pacer.budget.spent():
            log.warning(
                "the budget is already spent: raise max_minutes, max_steps or max_positions"
            )
        while not self._done():
            if self._dismiss_teacher():
                self._supply.start(self._pacer.order())
            self._work()
            self.status.spent = self._pacer.budget.share()
            if self._curves.due():
                self._flush()
            if self._ladder.due() and self._guard.trusted():
                self._measure()
            if (self._save_wanted or self._saver.due()) and self._guard.trusted():
                self._save()
            self._show(self.status)

    def _dismiss_teacher(self) -> bool:
        """Only if the run has one that has played its part."""
        due = self._supply.taught and not self._config.teaches(self.status.counters.positions)
        if due:
            self._supply.dismiss_teacher()
            self._pacer.dismiss_teacher()
        return due

    def _work(self) -> None:
        """One gradient step if the data allows it, and otherwise some self-play."""
        pacer, supply = self._pacer, self._supply
        for slot, harvest in supply.arrived(pacer.order(), pacer.allowance()):
            self._take(slot, harvest)
        if pacer.may_step():
            self.status.activity = "training"
            metrics = pacer.step()
            self._guard.watch(self.status.counters.step, metrics)
            self._curves.stepped(metrics)
            self._notify("on_step", metrics)
        else:
            for source, harvest in supply.more(pacer.order(fresh=True)):
                self._take(source, harvest)

    def _take(self, slot: int | None, harvest: Harvest) -> None:
        self._note_starts()
        self._curves.arrived(harvest, slot, self._pacer.staleness(harvest))
        if games := self._pacer.admit(harvest):
            self._curves.admitted(games)
            self._notify("on_games", games)

    def _note_starts(self) -> None:
        if not self._config.records:
            self.status.starts = self._pacer.order().starts

    def _flush(self) -> None:
        totals = {"progress/replay_positions": self._replay.window.positions}
        if fleet := self._supply.fleet:
            totals["workers/replaced"] = fleet.replaced
            totals["workers/stale_games"] = self.status.counters.stale_games
        self._curves.flush(totals)

    def _measure(self) -> None:
        self._begin("evaluating")
        if report := self._ladder.measure(weights_of(self._learner.average)):
            self._curves.record(report.numbers)
            self._curves.file.picture(self.status.counters.step, "policy", report.picture)
            if report.best:
                self._saver.save_best()
            self._notify("on_evaluation", report.numbers)

    def _save(self) -> None:
        self._write_save()
        self._notify("on_save")

    def _write_save(self) -> None:
        self._save_wanted = False
        self.status.counters.next_stream = self._supply.next_stream
        self._saver.save()

    def _notify(self, hook: str, *arguments: object) -> None:
        for callback in self._callbacks:
            try:
                getattr(callback, hook)(self._controls, *arguments)
            except Exception:
                if hook != "on_save" and self._guard.trusted():
                    self._write_save()  # a slip in a callback should not cost the run its work
                raise

    def _begin(self, activity: str) -> None:
        self.status.activity = activity
        self._show(self.status)

    def _ask_for_save(self) -> None:
        self._save_wanted = True

    def _stop(self) -> None:
        self._stopped = True

    def _done(self) -> bool:
        return self._pacer.budget.spent() or self._stopped or self.status.signal is not None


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
