"""hexzero node"""

import argparse

from hexzero.cli import options


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "node",
        run,
        "lend this machine to a Ray cluster for self-play",
        "Runs a node of a Ray cluster until Ctrl-C, with no dashboard, usage statistics or "
        "requests to cloud metadata services.",
        ["hexzero node 10.0.0.1", "hexzero node 10.0.0.2 --join 10.0.0.1:6379"],
        "The head makes ~/.ray/auth_token, which the other machines need a copy of. Ray "
        "listens on every interface, so every address of the machine must be named.",
    )
    parser.add_argument(
        "addresses",
        nargs="+",
        metavar="ADDRESS",
        help="this machine's IP addresses, first the one that the other machines use",
    )
    role = parser.add_mutually_exclusive_group()
    role.add_argument("--join", metavar="HEAD:PORT", help="without it, this machine is the head")
    options.add_number(role, "--port", (1, 65535), "the head's port", 6379)
    options.add_number(parser, "--cores", (0, 4096), "how many self-play may have (default: all)")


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
