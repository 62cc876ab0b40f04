"""hexzero manual"""

import argparse

from hexzero.base.bundled import bundled
from hexzero.cli import options


def add_commands(commands: options.Commands) -> None:
    files = bundled("README.md"), bundled("CHANGELOG.md"), *sorted(bundled("docs").glob("*.md"))
    pages = {path.stem.lower(): path for path in files}

    def show(args: argparse.Namespace) -> None:
        print(pages[args.page].read_text("utf-8"), end="")

    parser = options.add_command(
        commands,
        "manual",
        show,
        "print a page of the manual",
        f"Prints a page of this release's manual, which is in {bundled('docs')}.",
        ["hexzero manual", "hexzero manual configuration"],
    )
    parser.add_argument(
        "page",
        nargs="?",
        default="readme",
        choices=pages,
        metavar="PAGE",
        help=f"one of {', '.join(pages)}",
    )
