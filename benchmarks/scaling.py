"""What ten times the games, simulations, nodes or replay costs in time and memory. Linux only."""

import ctypes
import gc
import multiprocessing
from collections.abc import Callable

import hexzero
from hexzero import _core
from hexzero.bench.stages import default_network, null_lane, seconds_per_call, selfplay_pool
from hexzero.devices.device import CPU, use_threads
from hexzero.inference.driving import BATCH_NODES, drive
from hexzero.inference.export import Export
from hexzero.inference.lanes import make_lane
from hexzero.recipes.composing import compose

CONFIG = compose([])
Work = Callable[[], object]


def searches(roots: list[hexzero.State], simulations: int, lane_for: Callable) -> Work:
    pool = _core.SearchPool(roots[0], "tactical", _core.SearchOptions(simulations=simulations))
    lane = lane_for(roots[0])

    def work() -> None:
        pool.start(roots, range(len(roots)))
        drive([(pool, lane)], BATCH_NODES["cpu"])

    return work


def no_network(start: hexzero.State):
    return null_lane(start, "tactical")


def with_network(_: hexzero.State):
    return make_lane(Export(default_network(CONFIG), CPU))


def games(k: int) -> Work:
    return searches([CONFIG.game.start()] * 128 * k, 16, with_network)


def simulations(k: int) -> Work:
    return searches([CONFIG.game.start()] * 32, 100 * k, no_network)


def nodes(k: int) -> Work:
    size = {1: 8, 10: 25}[k]  # 64 and 625 cells
    return searches([hexzero.new_game("hex", size=size)] * 64, 16, with_network)


def replay(k: int) -> Work:
    pool = selfplay_pool(CONFIG, 8)
    pool.set_game_limit(8)
    drive([(pool, no_network(CONFIG.game.start()))], BATCH_NODES["cpu"])
    finished, kept = pool.take_finished(), []

    def work() -> None:
        kept[:] = [_core.Replay(CONFIG.game.start(), "tactical")]
        while kept[0].positions < 25_000 * k:
            kept[0].add(finished)
        for seed in range(10 * k):
            kept[0].draw(64, seed)

    return work


class _Mallinfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_size_t * 10),)


def allocated_mb() -> float:
    """By glibc's count, as resident memory is too coarse for the small cases."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    fields = mallinfo().fields
    return (fields[4] + fields[7]) / 2**20  # mapped blocks, and blocks of the heap


def measure(case: Callable[[int], Work], k: int) -> tuple[float, float]:
    use_threads(1)
    case(1)()  # so that what is set up on first use is not counted
    gc.collect()
    before, work = allocated_mb(), case(k)
    seconds = seconds_per_call(work, 1)
    return seconds, allocated_mb() - before


def main() -> None:
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for case in (games, simulations, nodes, replay):
            (t1, m1), (t10, m10) = (pool.apply(measure, (case, k)) for k in (1, 10))
            print(
                f"{case.__name__:12} time {t10 / t1:4.1f}x, "
                f"memory {m10 / m1:4.1f}x ({m1:.1f} to {m10:.1f} MB)"
            )


if __name__ == "__main__":
    main()
