"""hexzero bench"""

import argparse
import sys
from typing import Any

from hexzero.base.tables import table
from hexzero.cli import options, output
from hexzero.games import GAMES

_ROWS = (
    ("copy and move, µs", "rules_us_per_move", None, ".2f"),
    ("plain graph, µs", "encode_us", "plain", ".1f"),
    ("tactical graph, µs", "encode_us", "tactical", ".1f"),
    ("search and plain graph, µs a leaf", "search_us_per_leaf", None, ".1f"),
    ("host supply, leaves/s a core", "host_leaves_per_s_per_core", None, ",.0f"),
    ("bare network, evaluations/s", "network_evaluations_per_s", None, ",.0f"),
    ("  in GFLOP/s", "network_gflops", None, ",.0f"),
    ("self-play, evaluations/s", "selfplay_evaluations_per_s", None, ",.0f"),
    ("self-play over network", "selfplay_over_network", None, ".2f"),
    ("learner, samples/s", "learner_samples_per_s", None, ",.0f"),
    ("  in GFLOP/s", "learner_gflops", None, ",.0f"),
    ("over stock PyG, search's forward", "fast_over_pyg", "forward", ".1f"),
    ("  layer by layer in float32", "fast_over_pyg", "forward_float32", ".1f"),
    ("over stock PyG, training step", "fast_over_pyg", "train_step", ".1f"),
    ("fused over plain, forward", "fused_over_plain", "forward", ".1f"),
    ("fused over plain, training step", "fused_over_plain", "train_step", ".1f"),
)


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "bench",
        run,
        "measure this machine, stage by stage",
        "Measures each stage of training, for the recipe that the overrides give, or else for "
        "each game's default. On a CPU the figures are for one core.",
        ["hexzero bench", "hexzero bench --json experiment=hex_gpu model.channels=128"],
    )
    options.add_overrides(parser)
    parser.add_argument(
        "--game", choices=list(GAMES), action="append", help="the same as game=; may be repeated"
    )
    parser.add_argument("--device", help="auto, cpu, cuda, cuda:N or mps (default: the recipe's)")
    options.add_number(parser, "--seconds", (0.01, 600), "for each measurement", 1.0)
    options.add_number(
        parser,
        "--loop-seconds",
        (0.0, 3600),
        "for each of the two training runs; 0 skips them",
        12.0,
    )
    options.add_json(parser)


def _print_report(report: dict[str, Any]) -> None:
    print(", ".join(f"{key}: {value}" for key, value in report["machine"].items() if value))
    games = list(report["search_us_per_leaf"])
    rows = [["", *games]]
    for label, key, part, style in _ROWS:
        figures = [(report[key][g] or {}).get(part) if part else report[key][g] for g in games]
        if any(figures):
            rows.append([label, *(format(figure, style) if figure else "" for figure in figures)])
    print(table(rows))
    fastest, rate = max(report["matmul_gflops"].items(), key=lambda item: item[1])
    network, learner = report["network_over_matmul"], report["learner_over_matmul"]
    print(f"fastest dense product: {rate:,.0f} GFLOP/s ({fastest})")
    print(f"In {games[0]} the network reaches {network:.2f} of that, and the learner {learner:.2f}")
    fed = report["stand_in_gpu"]
    print(
        f"a worker keeps a stand-in GPU {fed['busy_share']:.0%} busy, with batches of "
        f"{fed['batch']} that take {fed['latency_ms']:.1f} ms and are {fed['full_share']:.0%} full"
    )
    if "uct_playouts_per_s" in report:
        print(f"UCT on Hex 11x11: {report['uct_playouts_per_s']:,.0f} playouts/s")
    if report["two_core_speedup"]:
        print(f"training on two cores over one: {report['two_core_speedup']:.2f}")
    print(f"peak memory: {report['peak_memory_mb']:,.0f} MB")


def run(args: argparse.Namespace) -> None:
    from hexzero.recipes.composing import compose

    recipes = [[f"game={game}"] for game in args.game or ([] if args.overrides else GAMES)] or [[]]
    configs = [compose([*game, *args.overrides], args.config_dir) for game in recipes]

    from hexzero.bench.report import run_benchmarks
    from hexzero.devices import fast_paths
    from hexzero.devices.device import pick_device
    from hexzero.resources.cores import plan_resources
    from hexzero.resources.memory import check_memory

    device = pick_device(args.device or configs[0].device)
    for config in configs:
        check_memory(config, plan_resources(config, device))
    with fast_paths.without(configs[0].without):
        report = run_benchmarks(
            {config.game.name: config for config in configs},
            device,
            args.seconds,
            args.loop_seconds,
            lambda stage: print(f"measuring: {stage}", file=sys.stderr),
        )
    (output.print_json if args.json else _print_report)(report)
