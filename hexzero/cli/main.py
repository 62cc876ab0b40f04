"""The entry point. Each command imports what it needs only when it runs."""

import argparse
import logging
import os
import signal
import sys

from hexzero.base.bundled import VERSION
from hexzero.base.parts import import_user_module, trust_package
from hexzero.cli import (
    analyze,
    bench,
    compare,
    doctor,
    evaluate,
    export,
    interactive,
    manual,
    node,
    rate,
    solve,
)
from hexzero.cli.options import help_text
from hexzero.cli.output import reported_errors


def _parser() -> argparse.ArgumentParser:
    about = help_text(
        "Train and play graph networks for Hex, Quadrant Hex and HeXO.",
        [
            "hexzero serve",
            "hexzero train game.size=5 max_minutes=2 run_dir=runs/first",
            "hexzero eval runs/first --games 20",
        ],
        "Each command has a --help of its own, and `hexzero manual` has the rest.",
    )
    parser = argparse.ArgumentParser(prog="hexzero", **about)
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="import a module, or allow a package's modules, that a checkpoint or a run names",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    # Hydra reads this command's arguments, so none may look like an option to argparse.
    train = commands.add_parser(
        "train",
        help="train by self-play (takes Hydra overrides)",
        add_help=False,
        prefix_chars="\0",
    )
    train.add_argument("overrides", nargs=argparse.REMAINDER)
    train.set_defaults(run=_train)
    measuring = evaluate, rate, compare, bench, doctor
    for module in (*measuring, analyze, solve, interactive, export, node, manual):
        module.add_commands(commands)
    return parser


def _train(args: argparse.Namespace) -> None:
    from hexzero.cli.train import run

    run(args.overrides)


def _parse(argv: list[str] | None) -> argparse.Namespace:
    args, rest = _parser().parse_known_args(argv)
    # argparse stops collecting overrides at the first flag among them.
    if "overrides" in args and not any(word.startswith("-") for word in rest):
        args.overrides += rest
        return args
    return _parser().parse_args(argv) if rest else args


def main(argv: list[str] | None = None) -> None:
    args = _parse(argv)
    # torch's idle threads would otherwise spin on the cores that the native kernels need next.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    logging.basicConfig(format="hexzero: warning: %(message)s", level=logging.WARNING)
    # Leave through the `with` blocks, which end any engines that were started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with reported_errors():
            for name in args.imports:
                import_user_module(name)
                trust_package(name)
            args.run(args)
            sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
