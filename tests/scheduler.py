"""Signals as a scheduler sends them, at a step of the test's choosing."""

import signal

import psutil

import hexzero


class Send(hexzero.Callback):
    """At step 3. With `everyone`, also to all the processes that the run has started."""

    def __init__(self, number, everyone=False):
        self.number, self.everyone = number, everyone
        self.others = psutil.Process().children(recursive=True)  # such as the tests' fork server

    def on_step(self, trainer, metrics):
        if trainer.status.counters.step == 3:
            found = psutil.Process().children(recursive=True) if self.everyone else []
            children = [child for child in found if child not in self.others]
            for child in children:
                child.send_signal(self.number)
            signal.raise_signal(self.number)
            self.killed = psutil.wait_procs(children, timeout=1)[0]
