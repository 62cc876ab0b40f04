"""hexzero node"""

import argparse

from hexzero.cli import options


def add_commands(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "node",
        help="lend this machine to a Ray cluster for self-play",
        **options.help_text(
            "Runs a node of a Ray cluster until Ctrl-C, with no dashboard, usage statistics or "
            "requests to cloud metadata services.",
            ["hexzero node 10.0.0.1", "hexzero node 10.0.0.2 --join 10.0.0.1:6379"],
            "The head makes ~/.ray/auth_token, which the other machines need a copy of. Ray "
            "listens on every interface, so every address of the machine must be named.",
        ),
    )
    parser.add_argument(
        "addresses",
        nargs="+",
        metavar="ADDRESS",
        help="this machine's IP addresses, first the one that the other machines use",
    )
    role = parser.add_mutually_exclusive_group()
    role.add_argument("--join", metavar="HEAD:PORT", help="without it, this machine is the head")
    role.add_argument(
        "--port",
        type=options.bounded(int, 1, 65535),
        default=6379,
        metavar="N",
        help="the head's port (default: %(default)s)",
    )
    parser.add_argument(
        "--cores",
        type=options.bounded(int, 0, 4096),
        metavar="N",
        help="how many self-play may have (default: all)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from hexzero.devices.device import available_cores
    from hexzero.selfplay.ray_node import serve

    def ready(head: str) -> None:
        print(
            f"Ready, with {cores} cores. Train with: selfplay=ray selfplay.address={head}",
            flush=True,
        )

    cores = available_cores() if args.cores is None else args.cores
    serve(args.addresses, args.port, args.join, cores, ready)
