"""Keeps workers elsewhere supplied with weights, and brings their games home."""

import dataclasses
import logging
import math
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from hexzero.base.errors import RunError
from hexzero.selfplay.games import position_count
from hexzero.selfplay.worker import Harvest, Order

log = logging.getLogger(__name__)


class WorkerLost(Exception):
    """The worker's process or machine is gone, and its unfinished games with it."""


class SelfPlayError(RunError):
    """The workers cannot go on. The learner is not affected."""


class Remote(Protocol):
    """A worker in another process. The calls block, and may raise WorkerLost."""

    def wait_until_ready(self) -> None: ...

    def play(self, order: Order) -> Harvest: ...

    def kill(self) -> None:
        """Also makes a blocked call raise."""


Spawn = Callable[[int], Remote]  # takes the new worker's stream


class Fleet:
    """One thread for each worker asks it for games, one order at a time.

    An order is never sent twice and a replacement worker gets a new stream, so no game can arrive
    twice. Orders stop while the positions handed over reach the learner's allowance.

    A worker that is silent for `patience` seconds is ended and replaced. It has `start_patience`
    to start and for its first order, which may compile kernels. Both double for its successor, in
    case the work is just slow.
    """

    MAX_FAILED_STARTS = 5

    def __init__(
        self,
        spawns: Sequence[Spawn],
        order: Order,
        first_stream: int,
        patience: float = math.inf,
        start_patience: float = math.inf,
    ) -> None:
        self.next_stream = first_stream
        self.replaced = 0
        self._spawns = spawns  # one for each slot
        self._order = order
        self._allowance = 0.0
        self._queued = 0
        self._closed = False
        self._changed = threading.Condition()
        self._arrivals: queue.SimpleQueue[tuple[int, Harvest] | Exception] = queue.SimpleQueue()
        self._remotes: dict[int, Remote] = {}
        self._patience, self._start_patience = patience, start_patience
        self._threads = [
            threading.Thread(target=self._tend, args=(slot,), daemon=True)
            for slot in range(len(spawns))
        ]
        for thread in self._threads:
            thread.start()

    def publish(self, order: Order, allowance: float) -> None:
        """Sets the next orders, and how many more positions the learner wants at most."""
        with self._changed:
            self._order, self._allowance = order, allowance
            if self._queued < allowance:
                self._changed.notify_all()

    def receive(self, timeout: float = 0) -> list[tuple[int, Harvest]]:
        """The harvests that have arrived, each with its worker's slot."""
        arrived: list[tuple[int, Harvest]] = []
        while True:
            try:
                item = self._arrivals.get(timeout=0 if arrived else timeout)
            except queue.Empty:
                return arrived
            if isinstance(item, Exception):
                raise SelfPlayError(f"self-play failed: {item}") from item
            arrived.append(item)
            count = position_count(item[1].games)
            with self._changed:
                self._queued -= count
                self._allowance -= count

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            remotes = list(self._remotes.values())
        for remote in remotes:
            remote.kill()
        for thread in self._threads:
            thread.join(timeout=5)

    def _tend(self, slot: int) -> None:
        failures = 0
        try:
            while remote := self._replace(slot):
                limit, held = self._start_patience * 2**failures, None
                patience = self._patience * 2**failures
                try:
                    with self._watched(remote, limit):
                        remote.wait_until_ready()
                    while order := self._next_order():
                        if order.step == held:
                            order = dataclasses.replace(order, weights=None)
                        with self._watched(remote, limit):
                            harvest = remote.play(order)
                        limit, held, failures = patience, order.step, 0
                        with self._changed:
                            self._queued += position_count(harvest.games)
                        self._arrivals.put((slot, harvest))
                except WorkerLost as error:
                    if self._closed:
                        return
                    remote.kill()
                    failures += 1
                    if failures >= self.MAX_FAILED_STARTS:
                        raise RunError(f"worker {slot} keeps dying: {error}") from None
                    self.replaced += 1
                    log.warning("self-play worker %d was lost (%s); replacing it", slot, error)
        except Exception as error:
            self._arrivals.put(error)

    @contextmanager
    def _watched(self, remote: Remote, seconds: float) -> Iterator[None]:
        """It counts ticks, so time in which this whole process was suspended does not count."""
        answered, hung, tick = threading.Event(), threading.Event(), min(0.5, seconds / 4)

        def watch(left: float) -> None:
            while not answered.wait(tick):
                if (left := left - tick) < 0:
                    hung.set()
                    return remote.kill()

        threading.Thread(target=watch, args=(seconds,), daemon=True).start()
        try:
            yield
        except WorkerLost:
            if not hung.is_set():
                raise
        finally:
            answered.set()
        if hung.is_set():
            raise WorkerLost(f"it hung: silent for {seconds:g} s; see selfplay.max_silence")

    def _replace(self, slot: int) -> Remote | None:
        with self._changed:
            if self._closed:
                return None
            self.next_stream += 1
            self._remotes[slot] = self._spawns[slot](self.next_stream - 1)
            return self._remotes[slot]

    def _next_order(self) -> Order | None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._queued < self._allowance)
            return None if self._closed else self._order
