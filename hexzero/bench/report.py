"""Runs the measurements and gathers their figures."""

import platform
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from hexzero import _core
from hexzero.bench import stages
from hexzero.config import TrainConfig, parse
from hexzero.nn.batch import GraphBatch
from hexzero.nn.device import available_cores, use_threads
from hexzero.nn.pyg import as_stock_layers
from hexzero.players.bots import UctBot
from hexzero.training.trainer import Status, train

CPU = torch.device("cpu")
STONES = {"hex": 30, "quadhex": 30, "hexo": 49}


def _processor() -> str:
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()


def _game_figures(config: TrainConfig, device: torch.device, seconds: float) -> dict[str, Any]:
    start, network = config.game.start(), stages.default_network(config)
    roots = [stages.midgame(start, STONES[start.game], seed) for seed in range(32)]
    timings = {
        encoder: [_core.time_stages(root, encoder, int(200 * seconds) + 1) for root in roots]
        for encoder in ("plain", "tactical")
    }
    threads = 1 if device == CPU else max(1, available_cores() - 2)
    selfplay, bare, replay = stages.selfplay_against_network(
        config, network, device, threads, 2 * seconds
    )
    sample = stages.learner_seconds_per_sample(config, network, replay, device, seconds)

    stock, batch = as_stock_layers(network), GraphBatch.from_states(roots[:16], config.encoder)
    stock_forward = stages.forward_seconds(stock, batch, seconds / 2, False)
    fast_step, stock_step = (
        stages.learner_seconds_per_sample(config, n, replay, CPU, seconds / 2)
        for n in (network, stock)
    )
    return {
        "rules_us_per_move": 1e6 * sum(t[0] for t in timings["plain"]) / len(roots),
        "encode_us": {
            name: 1e6 * sum(t[1] for t in ts) / len(roots) for name, ts in timings.items()
        },
        "search_us_per_leaf": 1e6 * stages.search_seconds_per_leaf(roots, 64, seconds),
        "host_leaves_per_s_per_core": stages.host_leaves_per_second(config, seconds),
        "network_evaluations_per_s": bare,
        "selfplay_evaluations_per_s": selfplay,
        "selfplay_over_network": selfplay / bare,
        "learner_samples_per_s": 1 / sample,
        "fast_over_pyg": {
            "forward": stock_forward / stages.forward_seconds(network, batch, seconds / 2, True),
            "forward_float32": stock_forward
            / stages.forward_seconds(network, batch, seconds / 2, False),
            "train_step": stock_step / fast_step,
        },
    }


def training_rate(
    config: TrainConfig, seconds: float, sample_worth: float, **changes: Any
) -> float:
    """The work that a whole training loop does a second, after a warm-up, in evaluations.

    A trained sample counts as `sample_worth` evaluations, its cost on one core, so it does not
    matter how a short measurement happens to divide between the learner and self-play.
    """
    marks: list[tuple[float, int, int]] = []

    def note(status: Status) -> None:
        counters = status.counters
        if not marks or counters.evaluations != marks[-1][1]:
            marks.append((time.perf_counter(), counters.evaluations, counters.samples))

    warm_up = 8.0
    with tempfile.TemporaryDirectory() as folder:
        settings = config.model_dump() | {
            "run_dir": folder,
            "device": "cpu",
            "curriculum": [],
            "max_minutes": (warm_up + seconds) / 60,
            "evaluation": {"share": 0, "final_games": 0},
        }
        train(parse(TrainConfig, settings | changes), note)
    first = next(mark for mark in marks if mark[0] >= marks[-1][0] - seconds)
    elapsed, evaluations, samples = (b - a for a, b in zip(first, marks[-1], strict=True))
    return (evaluations + samples * sample_worth) / elapsed


def run_benchmarks(
    configs: Mapping[str, TrainConfig],
    device: torch.device,
    seconds: float,
    loop_seconds: float,
    announce: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Figures that differ by game are keyed by it. The others are for the first game."""
    use_threads(1)
    report: dict[str, Any] = {
        "machine": {
            "processor": _processor(),
            "cores": available_cores(),
            "kernels": _core.kernel_name(),
            "device": "cpu" if device == CPU else torch.cuda.get_device_name(device),
            "torch": str(torch.__version__),
        }
    }
    for game, config in configs.items():
        announce(game)
        for name, figure in _game_figures(config, device, seconds).items():
            report.setdefault(name, {})[game] = figure

    game, config = next(iter(configs.items()))
    announce("overlap")
    # A stand-in a little slower than the host: it is busy throughout only if the two overlap.
    latency = 1.25 * 1024 / report["host_leaves_per_s_per_core"][game]
    report["stand_in_busy_share"] = {
        name: stages.device_busy_share(config, pools, latency, seconds)
        for name, pools in (("one_pool", 1), ("two_pools", 2))
    }
    if "hex" in configs:
        bot, empty = UctBot(50_000), configs["hex"].game.start()
        report["uct_playouts_per_s"] = 50_000 / stages.seconds_per_call(
            lambda: bot.search(empty), seconds
        )
    report["two_core_speedup"] = None
    if available_cores() >= 2 and loop_seconds and device == CPU:
        announce("training on one core and on two")
        worth = report["selfplay_evaluations_per_s"][game] / report["learner_samples_per_s"][game]
        one, two = (training_rate(config, loop_seconds, worth, cores=n) for n in (1, 2))
        report["two_core_speedup"] = two / one
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report["peak_memory_mb"] = peak / (1 << (20 if sys.platform == "darwin" else 10))
    return report
