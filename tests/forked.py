"""`hexzero train` in a process of its own, forked from one that has imported torch already."""

import multiprocessing
import os
import resource
import signal
import sys
import time
from contextlib import contextmanager

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["torch._dynamo", "hexzero.cli.main", "hexzero.cli.train", "hexzero.training.train"]
)


def _train(overrides, prepare):
    from hexzero.cli.main import main

    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may be running under nohup
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    if prepare:
        prepare()
    main(["train", *map(str, overrides)])


@contextmanager
def training(*overrides, prepare=None):
    """`prepare` is called in the new process."""
    process = _CONTEXT.Process(target=_train, args=(overrides, prepare))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def status_of(process):
    process.join(120)
    return process.exitcode


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert process.is_alive() and time.monotonic() < deadline
        time.sleep(0.02)
    return found


def write_to(connection):
    os.dup2(connection.fileno(), 1)
    connection.close()


def ignore_hangups():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


def forbid_slow_imports():
    for name in ("matplotlib", "torch_geometric"):
        assert name not in sys.modules
        sys.modules[name] = None


def die_inside_write(run, folder, skip):
    """The kernel kills the process ten bytes into a write to that folder of the run."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    opened = []

    def limit(event, arguments):
        if event == "open" and arguments[2] & os.O_WRONLY:
            path = str(arguments[0])
            if os.path.dirname(path) == str(run / folder):  # noqa: PTH120
                opened.append(path)
                if len(opened) == skip + 1:
                    kept = os.stat(path).st_size if arguments[2] & os.O_APPEND else 0  # noqa: PTH116
                    resource.setrlimit(resource.RLIMIT_FSIZE, (kept + 10, kept + 10))

    sys.addaudithook(limit)
