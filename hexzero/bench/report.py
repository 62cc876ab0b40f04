"""Runs the measurements and gathers their figures."""

import resource
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from hexzero._core import Replay, kernel_name, time_stages
from hexzero.bench import stages, yardstick
from hexzero.bench.feeding import feed_stand_in
from hexzero.config.run import TrainConfig
from hexzero.devices import fast_paths
from hexzero.devices.device import CPU, available_cores, device_name, has_bf16, use_threads
from hexzero.games import new_game, traits
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.export import Export
from hexzero.inference.lanes import make_lane
from hexzero.nn.network import Network
from hexzero.players.bots import UctBot
from hexzero.recipes import short_runs
from hexzero.resources.cores import plan_resources
from hexzero.training.status import Status
from hexzero.training.trainer import train

STONES = {"hex": 30, "quadhex": 30, "hexo": 49}  # or three tenths of a smaller board
LEARNING_COST = 3  # a backward pass has two products for each one of the forward pass


def _over_pyg(
    config: TrainConfig, network: Network, batch: GraphBatch, replay: Replay, seconds: float
) -> dict[str, float] | None:
    """On one core, whatever the device, and without extra heads.

    Only the built-in network has a twin in stock layers.
    """
    if not network.standard:
        return None
    from hexzero.nn.stock import as_stock_layers

    small = config.learner.model_copy(
        update={"batch_size": min(config.learner.batch_size or 64, 64), "losses": {}}
    )
    headless = config.model.model_copy(update={"heads": {}})
    config = config.model_copy(update={"learner": small, "model": headless})
    network = stages.default_network(config)
    stock = as_stock_layers(network)
    stock_forward = stages.forward_seconds(stock.eval(), batch, seconds)
    searched = stages.bare_seconds(make_lane(Export(network, CPU)), batch, seconds)
    fast_step, stock_step = (
        stages.learner_seconds_per_sample(config, n, replay, CPU, seconds) for n in (network, stock)
    )
    return {
        "forward": stock_forward / searched,
        "forward_float32": stock_forward / stages.forward_seconds(network, batch, seconds),
        "train_step": stock_step / fast_step,
    }


def _fused_over_plain(
    config: TrainConfig,
    network: Network,
    batch: GraphBatch,
    replay: Replay,
    device: torch.device,
    seconds: float,
) -> dict[str, float] | None:
    """The whole network with the Triton kernels against without, both in bf16."""
    if not (has_bf16(device) and fast_paths.allowed("bf16") and fast_paths.allowed("triton")):
        return None

    def times() -> dict[str, float]:
        lane = make_lane(Export(network, device))
        step = stages.learner_seconds_per_sample(config, network, replay, device, seconds)
        return {"forward": stages.bare_seconds(lane, batch, seconds), "train_step": step}

    fused = times()
    with fast_paths.without(["triton"]):
        return {name: plain / fused[name] for name, plain in times().items()}


def _game_figures(config: TrainConfig, device: torch.device, seconds: float) -> dict[str, Any]:
    start, network = config.game.start(), stages.default_network(config)
    stones = min(STONES.get(start.game, 30), start.legal_move_count() * 3 // 10)
    roots = [stages.midgame(start, stones, seed) for seed in range(32)]
    timings = {
        encoder: [time_stages(root, encoder, int(200 * seconds) + 1) for root in roots]
        for encoder in dict.fromkeys(["plain", "tactical", config.encoder])
        if encoder in traits(start).encoders
    }
    resources, on_cpu = plan_resources(config, device), device == CPU
    rates = stages.selfplay_rates(
        config, network, device, 1 if on_cpu else resources.worker_threads, 2 * seconds
    )
    replay = stages.quick_replay(config, 1 if on_cpu else resources.learner_threads)
    sample = stages.learner_seconds_per_sample(config, network, replay, device, seconds)
    batch = GraphBatch.from_states(roots[:16], config.encoder)
    node = yardstick.operations_per_node(network, batch) / 1e9
    return {
        "rules_us_per_move": 1e6 * sum(t[0] for t in timings["plain"]) / len(roots),
        "encode_us": {
            name: 1e6 * sum(t[1] for t in ts) / len(roots) for name, ts in timings.items()
        },
        "search_us_per_leaf": 1e6 * stages.search_seconds_per_leaf(roots, 64, seconds),
        "host_leaves_per_s_per_core": stages.host_leaves_per_second(config, seconds),
        "network_evaluations_per_s": rates.bare,
        "network_gflops": rates.bare * rates.nodes * node,
        "selfplay_evaluations_per_s": rates.selfplay,
        "selfplay_over_network": rates.selfplay / rates.bare,
        "learner_samples_per_s": 1 / sample,
        "learner_gflops": LEARNING_COST * replay.draw(1024, 0) / 1024 * node / sample,
        "fast_over_pyg": _over_pyg(config, network, batch, replay, seconds / 2),
        "fused_over_plain": _fused_over_plain(
            config, network, rates.batch, replay, device, seconds / 2
        ),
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
        brief = short_runs.changed(
            short_runs.bare(config, Path(folder)),
            device="cpu",
            probe=False,
            deterministic=False,
            max_steps=None,
            max_minutes=(warm_up + seconds) / 60,
        )
        train(short_runs.changed(brief, **changes), note)
    first = next((mark for mark in marks[:-1] if mark[0] >= marks[-1][0] - seconds), marks[0])
    elapsed, evaluations, samples = (b - a for a, b in zip(first, marks[-1], strict=True))
    return (evaluations + samples * sample_worth) / elapsed if elapsed else 0.0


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
            "processor": device_name(CPU),
            "cores": available_cores(),
            "kernels": kernel_name(),
            "device": "cpu" if device == CPU else device_name(device),
            "torch": str(torch.__version__),
        }
    }
    for game, config in configs.items():
        announce(game)
        for name, figure in _game_figures(config, device, seconds).items():
            report.setdefault(name, {})[game] = figure

    game, config = next(iter(configs.items()))
    announce("dense matrix products")
    products = {name: r / 1e9 for name, r in yardstick.matmul_rates(device, seconds).items()}
    report["matmul_gflops"] = products
    for part in ("network", "learner"):
        report[f"{part}_over_matmul"] = report[f"{part}_gflops"][game] / max(products.values())
    announce("feeding a stand-in GPU")
    report["stand_in_gpu"] = feed_stand_in(config, seconds)
    if "hex" in configs:
        bot, empty = UctBot(50_000), new_game("hex")
        report["uct_playouts_per_s"] = 50_000 / stages.seconds_per_call(
            lambda: bot.search(empty), seconds
        )
    report["two_core_speedup"] = None
    if available_cores() >= 2 and loop_seconds and device == CPU:
        announce("training on one core and on two")
        worth = report["selfplay_evaluations_per_s"][game] / report["learner_samples_per_s"][game]
        one, two = (training_rate(config, loop_seconds, worth, cores=n) for n in (1, 2))
        report["two_core_speedup"] = two / one if one else None
    report["machine"]["without"] = sorted(fast_paths.switched_off())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report["peak_memory_mb"] = peak / (1 << (20 if sys.platform == "darwin" else 10))
    return report
