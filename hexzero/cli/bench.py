"""hexzero bench"""

import argparse
import sys
from typing import Any

from hexzero.cli import options
from hexzero.games import GAMES

_ROWS = (
    ("copy and move, µs", "rules_us_per_move", None, ".2f"),
    ("plain graph, µs", "encode_us", "plain", ".1f"),
    ("tactical graph, µs", "encode_us", "tactical", ".1f"),
    ("search and plain graph, µs a leaf", "search_us_per_leaf", None, ".1f"),
    ("host supply, leaves/s a core", "host_leaves_per_s_per_core", None, ",.0f"),
    ("bare network, evaluations/s", "network_evaluations_per_s", None, ",.0f"),
    ("self-play, evaluations/s", "selfplay_evaluations_per_s", None, ",.0f"),
    ("self-play over network", "selfplay_over_network", None, ".2f"),
    ("learner, samples/s", "learner_samples_per_s", None, ",.0f"),
    ("over stock PyG, forward", "fast_over_pyg", "forward", ".1f"),
    ("  in float32", "fast_over_pyg", "forward_float32", ".1f"),
    ("over stock PyG, training step", "fast_over_pyg", "train_step", ".1f"),
)


def add_commands(commands: options.Commands) -> None:
    parser = commands.add_parser("bench", help="measure this machine, stage by stage")
    parser.add_argument("--game", choices=list(GAMES), action="append", help="default: all")
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument(
        "--seconds",
        type=options.bounded(float, 0.01, 600),
        default=1.0,
        metavar="S",
        help="for each measurement (default: %(default)g)",
    )
    parser.add_argument(
        "--loop-seconds",
        type=options.bounded(float, 0, 3600),
        default=12.0,
        metavar="S",
        help="for each of the two training runs; 0 skips them (default: %(default)g)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def _print_report(report: dict[str, Any]) -> None:
    print(", ".join(f"{key}: {value}" for key, value in report["machine"].items()))
    games = list(report["search_us_per_leaf"])
    print(" " * 36 + "".join(f"{game:>10}" for game in games))
    for label, key, part, style in _ROWS:
        figures = [report[key][game][part] if part else report[key][game] for game in games]
        print(f"{label:36}" + "".join(f"{figure:>10{style}}" for figure in figures))
    busy = report["stand_in_busy_share"]
    print(
        f"stand-in GPU busy: {busy['one_pool']:.0%} with one pool, {busy['two_pools']:.0%} with two"
    )
    if "uct_playouts_per_s" in report:
        print(f"UCT on Hex 11x11: {report['uct_playouts_per_s']:,.0f} playouts/s")
    if report["two_core_speedup"]:
        print(f"training on two cores over one: {report['two_core_speedup']:.2f}")
    print(f"peak memory: {report['peak_memory_mb']:,.0f} MB")


def run(args: argparse.Namespace) -> None:
    from hexzero.bench.report import run_benchmarks
    from hexzero.cli.train import compose
    from hexzero.nn.device import pick_device

    report = run_benchmarks(
        {game: compose([f"game={game}"]) for game in args.game or GAMES},
        pick_device(args.device),
        args.seconds,
        args.loop_seconds,
        lambda stage: print(f"measuring: {stage}", file=sys.stderr),
    )
    (options.print_json if args.json else _print_report)(report)
