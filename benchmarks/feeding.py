"""How busy each GPU recipe's worker keeps a stand-in device, which is a tenth slower than the host.

    python benchmarks/feeding.py [--seconds 8] [--threads N] [EXPERIMENT ...]

Two workers play the same seeded games. The first has a device that takes no time, and gives the
host's mean time for a batch. The second has one with a fixed latency of 1.1 times that. It exits
with 1 unless that device is 85% busy with batches that are 90% full.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch

from hexzero.bench.stages import null_lane
from hexzero.config import TrainConfig
from hexzero.devices.device import use_threads
from hexzero.inference.driving import Lane, Outputs, Pool
from hexzero.nn.network import NetworkSpec
from hexzero.recipes.composing import compose
from hexzero.resources.cores import plan_resources
from hexzero.selfplay.worker import Order, Recipe, Worker
from hexzero.training.supply import ORDER_SECONDS

LEAST_BUSY, LEAST_FULL = 0.85, 0.9
# A run takes a minute to get its games out of step. Random openings and a short stagger do it here.
OPENING_MOVES = 30


@dataclass
class Counted:
    lane: Lane
    batches: int = 0

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self.batches += 1
        self.lane.start(pool, graphs, nodes)

    def wait(self) -> Outputs:
        return self.lane.wait()


@dataclass(frozen=True)
class Spell:
    seconds: float
    batches: int
    leaves: int
    full_batch: int


def play(
    config: TrainConfig, threads: int, latency: float, enough: Callable[[Spell], bool]
) -> Spell:
    clock, lanes = [0.0], []

    def stand_in() -> Lane:
        lanes.append(Counted(null_lane(config.game.start(), config.encoder, latency, clock)))
        return lanes[-1]

    spec = NetworkSpec(game=config.game, encoder=config.encoder, model=config.model)
    worker = Worker(Recipe(spec, config.search, config.selfplay, "cpu", threads, 0), 0, stand_in)
    order = Order(0, None, [{}], ORDER_SECONDS)
    worker.begin(config.search.simulations * len(lanes))
    while lanes[0].batches < 2 * config.search.simulations:
        worker.play(order)
    spell, began = Spell(0, 0, 0, worker.open_slots), time.perf_counter()
    before = sum(lane.batches for lane in lanes)
    while not enough(spell):
        leaves = spell.leaves + worker.play(order).evaluations
        batches = sum(lane.batches for lane in lanes) - before
        spell = Spell(time.perf_counter() - began, batches, leaves, spell.full_batch)
    return spell


def measure(experiment: str, threads: int | None, seconds: float) -> bool:
    config = compose([f"experiment={experiment}", f"selfplay.opening_moves={OPENING_MOVES}"])
    threads = threads or plan_resources(config, torch.device("cuda")).worker_threads
    host = play(config, threads, 0, lambda spell: spell.seconds >= seconds)
    latency = 1.1 * host.seconds / host.batches
    fed = play(config, threads, latency, lambda spell: spell.leaves >= host.leaves)
    busy, full = fed.batches * latency / fed.seconds, fed.leaves / fed.batches / fed.full_batch
    print(
        f"| `{experiment}` | {threads} | {fed.full_batch} | {1e3 * latency / 1.1:.2f} "
        f"| {busy:.0%} | {full:.1%} | {fed.leaves / fed.seconds:,.0f} |",
        flush=True,
    )
    return busy >= LEAST_BUSY and full >= LEAST_FULL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=["hex_gpu", "quadhex_gpu", "hexo_gpu"])
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--threads", type=int, help="by default, a GPU worker's on this machine")
    arguments = parser.parse_args()
    use_threads(1)
    print("| Recipe | Threads | Batch | Host, ms a batch | Busy | Batches full | Leaves a second |")
    print("|---|---|---|---|---|---|---|")
    fed = [measure(name, arguments.threads, arguments.seconds) for name in arguments.experiments]
    sys.exit(not all(fed))


if __name__ == "__main__":
    main()
