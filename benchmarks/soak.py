"""Puts one run through many faults at random moments, and checks what each of them cost.

    python benchmarks/soak.py --faults 200

Linux only. Each start is `hexzero train`, forked from this process to spare it torch's import.
Moments are drawn on the trainer's CPU clock, so a busy machine does not crowd them into start-up.
"""

import argparse
import multiprocessing
import os
import random
import resource
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"  # forking is safe only without threads

import psutil

import hexzero
from hexzero.cli.main import main as command_line
from hexzero.runs.directory import STATE, is_run, numbered
from hexzero.runs.replay import SHARD
from hexzero.training.curves import read_curves

INTERVAL = 0.5  # seconds between saves
SETTINGS = [
    *("game.size=5", "model.channels=16", "model.blocks=1", "search.simulations=8"),
    *("replay.min_positions=100", "replay.max_positions=3000", "selfplay.max_lead=20"),
    *("evaluation.games=4", "evaluation.share=0.02", "selfplay.max_silence=4"),
    *("device=cpu", "cores=1", "max_minutes=null", f"saving.seconds={INTERVAL}"),
]
FAULTS = {"kill": 35, "hang-up": 25, "full disk": 25, "stopped worker": 15}  # by weight
STATUS = {"kill": (-9,), "hang-up": (-1, 129), "full disk": (1,)}  # -1: before any work began
LONGEST_WAIT = 1.6  # CPU seconds before a fault
GROWTH = 1.05  # of memory, at most
PATIENCE = 600

FORK = multiprocessing.get_context("fork")
# The step, the run's clock at the last two turns of its loop that did work, and the games so far.
pulse = FORK.Array("d", 4, lock=False)


class Pulse(hexzero.Callback):
    def on_step(self, trainer, _):
        counters = trainer.status.counters
        if counters.seconds > pulse[2]:
            pulse[1], pulse[2] = pulse[2], counters.seconds
        pulse[0], pulse[3] = counters.step, counters.games

    on_games = on_step


def require(condition, message):
    if not condition:
        sys.exit(f"FAILED: {message}")


class Life:
    """One start of the run."""

    def __init__(self, run, worker):
        pulse[:] = [0] * 4
        overrides = [f"resume={run}"] if is_run(run) else [*SETTINGS, f"run_dir={run}"]
        overrides += [f"selfplay.workers={int(worker)}", "selfplay.trainer_plays=false"]
        overrides += ["+callbacks.pulse._target_=__main__.Pulse"]
        self._errors, writer = os.pipe()
        self._child = FORK.Process(target=self._train, args=(overrides, writer), daemon=True)
        self._child.start()
        os.close(writer)
        self.process = psutil.Process(self._child.pid)

    @staticmethod
    def _train(overrides, errors):
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # this script may be under nohup
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(errors, 2)
        command_line(["train", *overrides])

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if not self._child.is_alive():
                require(False, f"the run ended by itself: {self.end()}")
            require(time.monotonic() < deadline, "the run has stalled")
            time.sleep(0.02)

    def work(self, seconds):
        until = sum(self.process.cpu_times()[:2]) + seconds
        self.wait_for(lambda: sum(self.process.cpu_times()[:2]) >= until)

    def megabytes(self):
        return self.process.memory_info().rss / 1e6

    def stop_worker(self, rng):
        self.wait_for(lambda: pulse[3])
        self.work(rng.uniform(0, LONGEST_WAIT / 2))
        self.wait_for(self.process.children)
        [worker] = self.process.children()
        worker.suspend()
        self.wait_for(lambda: not worker.is_running())
        games = pulse[3]
        self.wait_for(lambda: pulse[3] > games)

    def strike(self, fault, rng):
        if fault == "full disk":  # no file may grow beyond a size that is less than a save's
            self.process.rlimit(resource.RLIMIT_FSIZE, (rng.randrange(20_000),) * 2)
        else:
            self.process.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGHUP)

    def end(self):
        """The exit status and the errors. The pipe closes only once any worker has gone too."""
        self._child.join(PATIENCE)
        require(self._child.exitcode is not None, "the run did not end")
        with os.fdopen(self._errors) as errors:
            return self._child.exitcode, errors.read()


def saved_counters(run):
    saves = list(numbered(run / "state", "state").values())
    return STATE.read(saves[-1])[0]["counters"] if saves else {"step": 0, "seconds": 0}


def check_end(life, fault, hangs, run, before):
    """Returns the seconds of work that were lost."""
    status, errors = life.end()
    after = saved_counters(run)
    require(status in STATUS[fault], f"{fault}: exit status {status}\n{errors}")
    require(("the disk is full" in errors) == (fault == "full disk"), f"{fault}: {errors}")
    require(errors.count("it hung") >= hangs, f"a stopped worker was not reported: {errors}")
    others = [e for e in errors.splitlines() if "it hung" not in e and "disk is full" not in e]
    require(not others, f"{fault}: {errors}")
    require(after["step"] >= before["step"], "the run went backwards")
    require(fault != "hang-up" or after["step"] >= pulse[0], "a hang-up lost steps")
    # The turn in which a save falls due is the last that can be lost, as the save follows it.
    require(pulse[1] - after["seconds"] < INTERVAL, f"{fault} lost more than one interval")
    return max(0, pulse[1] - after["seconds"])


def check_files(run):
    for tag, points in read_curves(run).items():
        steps = [step for step, _ in points]
        require(steps == sorted(set(steps)), f"the curve {tag} doubles back")
    shards = [SHARD.read(path)[1] for path in numbered(run / "replay", "shard").values()]
    games = [game for s in shards for game in zip(s["streams"], s["numbers"], strict=True)]
    require(len(set(games)) == len(games), "a game was counted twice")
    require(not list(run.rglob(".*.partial")), "a temporary file was left")


def check_flat(what, megabytes):
    """Compares the second quarter with the last, as the first includes warming up."""
    quarter = len(megabytes) // 4
    if quarter < 3:
        return print(f"memory {what}: too few readings")
    early, late = (statistics.median(megabytes[i:][:quarter]) for i in (quarter, -quarter))
    print(f"memory {what}: {early:.0f} MB, then {late:.0f} MB")
    require(late < GROWTH * early, "memory grew")


def soak(run, faults, calm_seconds, rng):
    left = rng.choices(list(FAULTS), list(FAULTS.values()), k=faults - 1)
    left.append("kill")
    print(dict(Counter(left)), flush=True)
    losses, memory, inside = [], [], 0
    while left:
        hangs = next(i for i, fault in enumerate(left) if fault != "stopped worker")
        fault, left = left[hangs], left[hangs + 1 :]
        before, life = saved_counters(run), Life(run, worker=hangs > 0)
        for _ in range(hangs):
            life.stop_worker(rng)
        life.work(rng.uniform(0, LONGEST_WAIT))
        if pulse[0] > before["step"]:
            memory.append(life.megabytes())
        life.strike(fault, rng)
        losses.append(check_end(life, fault, hangs, run, before))
        inside += any(run.rglob(".*.partial"))
        print(
            f"{faults - len(left):4} {fault}: step {pulse[0]:.0f}, {losses[-1]:.2f} s lost",
            flush=True,
        )

    before, life, calm = saved_counters(run), Life(run, worker=False), []
    for _ in range(40):
        life.work(calm_seconds / 40)
        calm.append(life.megabytes())
    life.strike("hang-up", rng)
    check_end(life, "hang-up", 0, run, before)
    check_files(run)
    print(f"{faults} faults over {saved_counters(run)['step']} steps, {inside} inside a write")
    print(f"most lost: {max(losses):.2f} s, with {INTERVAL} s between saves")
    check_flat("from start to start", memory)
    check_flat(f"over {calm_seconds:g} s without a fault", calm)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--calm-seconds", type=float, default=60, help="of a last, unharmed start")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # This imports all that a run needs, once for every start.
        warming = [*SETTINGS, "max_steps=1", "evaluation.final_games=0", f"run_dir={folder}/warm"]
        hexzero.train(warming, progress=False)
        soak(Path(folder, "run"), args.faults, args.calm_seconds, random.Random(args.seed))
    print("passed")


if __name__ == "__main__":
    main()
