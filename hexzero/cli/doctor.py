"""hexzero doctor"""

import argparse
import sys
from dataclasses import asdict

from hexzero.cli import options, output


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "doctor",
        run,
        "check that this machine can run a recipe",
        "Checks the versions, the device and the memory that a training run would have, and "
        "tries each fast path against plain torch on real positions.",
        [
            "hexzero doctor",
            "hexzero doctor --json experiment=hex_gpu",
            "hexzero doctor --full experiment=hexo_gpu",
        ],
        "The exit status is 0 only if every check passes. Training goes on without a fast "
        "path that fails, but not without its device or enough memory.",
    )
    options.add_overrides(parser)
    parser.add_argument(
        "--full",
        action="store_true",
        help="also train, resume and benchmark the recipe, for a few minutes",
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from hexzero.recipes.composing import compose

    config = compose(args.overrides, args.config_dir)

    from hexzero.doctor.report import examine

    device, made = examine(config, args.full)
    checks = []
    for check in made:
        checks.append(check)
        if not args.json:
            verdict = "FAILED" if not check.ok else "-" if check.skipped else "ok"
            print(f"{check.name:13}{verdict:8}{check.detail}", flush=True)
    failed = [check for check in checks if not check.ok]
    if args.json:
        listed = [asdict(check) for check in checks]
        output.print_json({"ok": not failed, "device": device and str(device), "checks": listed})
    elif args.full and not failed:
        print(f"passed on {device}" + ", which says nothing of a GPU" * (str(device) == "cpu"))
    sys.stdout.flush()
    if failed:
        sys.exit("hexzero: error: " + "; ".join(f"{c.name}: {c.detail}" for c in failed))
