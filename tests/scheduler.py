"""Signals as a scheduler sends them, at a step of the test's choosing."""

import signal

import psutil

import hexzero


class Send(hexzero.Callback):
    """At step 3. With `everyone`, also to all the processes that this one has started."""

    def __init__(self, number, everyone=False):
        self.number, self.everyone = number, everyone

    def on_step(self, trainer, metrics):
        if trainer.status.counters.step == 3:
            children = psutil.Process().children(recursive=True) if self.everyone else []
            for child in children:
                child.send_signal(self.number)
            signal.raise_signal(self.number)
            self.killed = psutil.wait_procs(children, timeout=1)[0]
