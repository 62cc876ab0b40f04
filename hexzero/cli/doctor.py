"""hexzero doctor"""

import argparse
import sys

from hexzero.cli import options


def add_commands(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "doctor",
        help="check that this machine can run a recipe",
        **options.help_text(
            "Checks the versions, the device and the memory that a training run would have, and "
            "tries each fast path against plain torch on real positions.",
            ["hexzero doctor", "hexzero doctor --json experiment=hex_gpu"],
            "The exit status is 0 only if every check passes. Training goes on without a fast "
            "path that fails, but not without its device or enough memory.",
        ),
    )
    options.add_overrides(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from hexzero.cli.train import compose

    config = compose(args.overrides, args.config_dir)

    from hexzero.doctor import examine

    report = examine(config)
    if args.json:
        options.print_json(report)
    else:
        for check in report["checks"]:
            verdict = "FAILED" if not check["ok"] else "-" if check["skipped"] else "ok"
            print(f"{check['name']:13}{verdict:8}{check['detail']}")
    sys.stdout.flush()
    if failed := [check for check in report["checks"] if not check["ok"]]:
        sys.exit("hexzero: error: " + "; ".join(f"{c['name']}: {c['detail']}" for c in failed))
