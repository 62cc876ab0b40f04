"""How busy a GPU's worker keeps a stand-in device, which is a tenth slower than the host.

Two workers play the same seeded games. The first has a device that takes no time, and gives the
host's mean time for a batch. The second has one with a fixed latency of 1.1 times that.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

from hexzero.bench.stages import NullDevice, NullLane
from hexzero.config.run import TrainConfig
from hexzero.nn.spec import NetworkSpec
from hexzero.selfplay.worker import POOLS, Order, Recipe, Worker
from hexzero.training.supply import ORDER_SECONDS

# A run takes a minute to get its games out of step. Random openings and a short stagger do it here.
OPENING_MOVES = 30


class _Spell(NamedTuple):
    seconds: float
    batches: int
    leaves: int
    full_batch: int


def _play(
    config: TrainConfig, latency: float, order_seconds: float, enough: Callable[[_Spell], bool]
) -> _Spell:
    spec = NetworkSpec.of(config)
    selfplay = config.selfplay.model_copy(update={"opening_moves": OPENING_MOVES})
    recipe = Recipe(spec, config.search, selfplay, "cpu", selfplay.threads or 1, 0)
    device, order = NullDevice(latency), Order(0, None, [{}], order_seconds)
    worker = Worker(recipe, 0, lambda: NullLane(spec.buffers(), device))
    one_move = config.search.simulations * POOLS["cuda"]  # in batches
    worker.begin(one_move)
    while device.batches < 2 * one_move:
        worker.play(order)
    spell, began, device.batches = _Spell(0, 0, 0, worker.open_slots), time.perf_counter(), 0
    while not enough(spell):
        leaves = spell.leaves + worker.play(order).evaluations
        spell = _Spell(time.perf_counter() - began, device.batches, leaves, spell.full_batch)
    return spell


def feed_stand_in(config: TrainConfig, seconds: float) -> dict[str, float]:
    order_seconds = min(seconds, ORDER_SECONDS)
    host = _play(config, 0, order_seconds, lambda spell: spell.seconds >= seconds)
    latency = 1.1 * host.seconds / host.batches
    fed = _play(config, latency, order_seconds, lambda spell: spell.leaves >= host.leaves)
    return {
        "batch": fed.full_batch,
        "latency_ms": 1e3 * latency,
        "busy_share": fed.batches * latency / fed.seconds,
        "full_share": fed.leaves / fed.batches / fed.full_batch,
    }
