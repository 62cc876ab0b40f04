"""The steps that follow doctor's own checks. Each gives whether it passed, and what it saw."""

import statistics
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import get_args

import numpy as np
import torch

from hexzero._core import State
from hexzero.base.storage import Arrays
from hexzero.bench.report import run_benchmarks
from hexzero.config.device import FastPath
from hexzero.config.run import TrainConfig
from hexzero.devices import gpus
from hexzero.devices.device import CPU, on_threads
from hexzero.evaluation.arena import play_match
from hexzero.nn.checkpoint import run_checkpoints
from hexzero.players.base import BuiltInPlayer
from hexzero.players.loading import load_player
from hexzero.probe.checks import Check, attempt
from hexzero.probe.running import checked_paths
from hexzero.recipes import short_runs
from hexzero.resources.cards import workers_by_card
from hexzero.resources.cores import plan_resources
from hexzero.training.callbacks import Callback, Controls
from hexzero.training.status import Status
from hexzero.training.trainer import train

Verdict = tuple[bool, str]

# Random weights can follow a feature to a high score, but they cannot also tell who is winning.
LEAST_SCORE, LEAST_FORESIGHT = 0.9, 0.3
GAMES, LAST_POSITIONS = 100, 4
MOST_DIFFERENCE = 0.03  # between two players' mean values, or their chances of a move
RESUMED_STEPS, LEAST_LOADED_STEPS = 5, 3
LOADED_SECONDS, BUSY_AIM = 60, 85


def _train(config: TrainConfig, callback: Callback) -> Status:
    status = train(config, callbacks=[callback])
    if status.signal is not None:
        raise SystemExit(128 + status.signal)
    return status


class _Ends(Callback):
    """Keeps the learner's state and the replay's size, at a start and at its end."""

    def on_start(self, trainer: Controls) -> None:
        self.on_end(trainer)
        self.first = self.last

    def on_end(self, trainer: Controls) -> None:
        arrays = {name: array.copy() for name, array in trainer.learner.arrays().items()}
        self.last: Arrays = arrays | {"positions": np.array(trainer.replay.window.positions)}


class _Timer(Callback):
    """Ends a run some seconds after its first step, however few steps that makes."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._ends = seconds, 0.0

    def on_step(self, trainer: Controls, metrics: Mapping[str, float]) -> None:
        self._ends = self._ends or time.monotonic() + self._seconds
        if trainer.status.counters.step >= LEAST_LOADED_STEPS and time.monotonic() >= self._ends:
            trainer.stop()


@contextmanager
def _watching(cards: Sequence[int]) -> Iterator[dict[int, list[int]]]:
    """How busy each card is, second by second."""
    seen, done = {card: list[int]() for card in cards}, threading.Event()

    def watch() -> None:
        while not done.wait(1):
            for card, percents in seen.items():
                if (busy := gpus.busy_percent(card)) is not None:
                    percents.append(busy)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()


def skill(player: BuiltInPlayer, start: State) -> tuple[float, float, list[State]]:
    """Its score against `random`, and the share of the results' variance that its values explain.

    With them come the positions that it judged, the last few of each game.
    """
    states, results = list[State](), list[int]()
    match = play_match(player, load_player("random"), start, GAMES)
    for game in match.played:
        *line, end = game.record.positions()
        states += (last := line[-LAST_POSITIONS:])
        results += [0 if end.winner is None else 1 if s.to_move == end.winner else -1 for s in last]
    values = [result.value for result in player.analyze(states)]
    error = np.square(np.subtract(values, results)).sum() / max(1, np.square(results).sum())
    return match.score or 0.0, 1 - float(error), states


class Trial:
    def __init__(self, config: TrainConfig, device: torch.device, folder: Path) -> None:
        self._config, self._device, self._folder = config, device, folder
        self._short = short_runs.for_learning(config, folder / "short")
        self._ends = _Ends()
        self._positions: list[State] = []

    def _raw_policy(self, path: Path) -> BuiltInPlayer:
        return load_player(path, simulations=0, device=str(self._device), solver=False)

    def learning(self) -> Verdict:
        status, start = _train(self._short, self._ends), self._short.game.start()
        first, *_, last = run_checkpoints(status.run_dir)
        *before, _ = skill(self._raw_policy(first), start)
        score, foresight, self._positions = skill(self._raw_policy(last), start)
        return score >= LEAST_SCORE and foresight >= LEAST_FORESIGHT, (
            f"after {status.counters.step} steps, with no search, it scores {score:.2f} against "
            f"random and foresees {foresight:.2f} of the results; {LEAST_SCORE} and "
            f"{LEAST_FORESIGHT} pass, and untrained it had {before[0]:.2f} and {before[1]:.2f}"
        )

    def player(self) -> Verdict:
        path = self._folder / "short"
        exact = load_player(path, simulations=0, device="cpu", without=get_args(FastPath))
        given = self._raw_policy(path).analyze(self._positions)
        pairs = list(zip(given, exact.analyze(self._positions), strict=True))
        value = statistics.fmean(abs(a.value - b.value) for a, b in pairs)
        policy = statistics.fmean(np.abs(np.subtract(a.prior, b.prior)).sum() / 2 for a, b in pairs)
        return value < MOST_DIFFERENCE and policy < MOST_DIFFERENCE, (
            f"its checkpoint's values are {value:.0e} from plain torch's on the CPU, and its "
            f"policies {policy:.0e}"
        )

    def resume(self) -> Verdict:
        saved, ends, goal = self._ends.last, _Ends(), short_runs.LEARNING_STEPS + RESUMED_STEPS
        config = short_runs.changed(self._short, resume=self._short.run_dir, max_steps=goal)
        step = _train(config, ends).counters.step
        if lost := [k for k in saved if not np.array_equal(saved[k], ends.first.get(k, []))]:
            return False, f"{lost[0]} did not come back as it was saved"
        return step == goal, f"it went on from the very state that it saved, to step {step}"

    def load(self) -> Verdict:
        config = short_runs.for_load(self._config, self._folder / "load", self._device == CPU)
        with _watching([*workers_by_card(config, plan_resources(config))]) as seen:
            counters = _train(config, _Timer(LOADED_SECONDS * (self._device != CPU))).counters
        notes = [f"{counters.step} steps and {counters.games} games in {counters.seconds:.0f} s"]
        for card, percents in seen.items():
            if settled := percents[-LOADED_SECONDS // 2 :]:
                notes.append(f"cuda:{card} {statistics.fmean(settled):.0f}% busy (aim {BUSY_AIM}%)")
        if self._device.type == "cuda":
            reserved = torch.cuda.max_memory_reserved(self._device)
            notes.append(f"the trainer reserved {reserved / 1e9:.1f} GB")
        return counters.step >= LEAST_LOADED_STEPS, ", ".join(notes)

    def benchmark(self) -> Verdict:
        game, seconds = self._config.game.name, 0.02 if self._device == CPU else 1
        with on_threads(1):
            report = run_benchmarks({game: self._config}, self._device, seconds, 0)
        rates = {
            "evaluations in self-play": report["selfplay_evaluations_per_s"][game],
            "by the bare network": report["network_evaluations_per_s"][game],
            "leaves from a core": report["host_leaves_per_s_per_core"][game],
            "samples learned": report["learner_samples_per_s"][game],
        }
        notes = [f"{rate:,.0f} {what}" for what, rate in rates.items()]
        if fused := report["fused_over_plain"][game]:
            notes.append(f"fused layers {fused['forward']:.1f} times as fast as plain ones")
        return all(rate > 0 for rate in rates.values()), f"a second, {'; '.join(notes)}"


def run_trial(
    config: TrainConfig, device: torch.device, failed: Sequence[FastPath]
) -> Iterator[Check]:
    """It does without the paths that `failed` the probe. A step fails if it gives up another."""
    config = short_runs.changed(config, probe=False, without=[*config.without, *failed])
    with tempfile.TemporaryDirectory() as folder, checked_paths(config, device):
        trial = Trial(config, device, Path(folder))
        for step in (trial.learning, trial.player, trial.resume, trial.load, trial.benchmark):
            yield (check := attempt(step.__name__, step))
            if not check.ok:  # after a fault on a GPU, everything else in the process fails too
                return
