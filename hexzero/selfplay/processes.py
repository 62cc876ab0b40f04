"""Workers as child processes on this machine."""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from typing import Any

from hexzero.base.errors import RunError
from hexzero.devices.device import use_threads
from hexzero.selfplay.fleet import WorkerLost
from hexzero.selfplay.worker import Harvest, Order, Recipe, Worker

# A scheduler sends these to every process of a job. The trainer saves, and then ends the others.
JOB_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


def start_worker(recipe: Recipe, stream: int) -> Worker:
    """A worker in a process of its own."""
    # The trainer has built the network already, so the user has vouched for these.
    for module in recipe.spec.user_modules():
        importlib.import_module(module)
    use_threads(recipe.threads)
    return Worker(recipe, stream)


class ProcessWorker:
    """A fresh interpreter on a pair of pipes.

    multiprocessing would run the caller's script again in each child, and forking is unsafe once
    CUDA or threads are in use.
    """

    def __init__(self, recipe: Recipe, stream: int) -> None:
        self._greeting = recipe, stream
        # -P keeps the current folder, which may be a checkout with no core, off the import path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,  # Ctrl-C is for the trainer, which then ends its workers
        )

    def wait_until_ready(self) -> None:
        self._ask((sys.path, *self._greeting))

    def play(self, order: Order) -> Harvest:
        return self._ask(order)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _ask(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerLost(f"exit status {self._process.wait()}") from None
        if isinstance(reply, RunError):
            raise reply
        return reply


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _serve(parent: int) -> None:
    for number in JOB_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # stray prints must not reach the pipe

    def reply(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    try:
        sys.path[:], recipe, stream = pickle.load(sys.stdin.buffer)
        worker = start_worker(recipe, stream)
        reply(None)
        while True:
            reply(worker.play(pickle.load(sys.stdin.buffer)))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        os._exit(0)
    except Exception as error:
        reply(RunError(f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
