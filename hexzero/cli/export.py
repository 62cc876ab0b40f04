"""hexzero export and hexzero dataset"""

import argparse
from pathlib import Path

from hexzero.base.bundled import checkpoint_named
from hexzero.base.errors import InputError
from hexzero.base.storage import atomic_file, check_output, write_atomically
from hexzero.cli import options, output
from hexzero.games import GAMES


def add_commands(commands: options.Commands) -> None:
    parser = options.add_command(
        commands,
        "export",
        export,
        "write a network as ONNX",
        "Writes a network as ONNX, after checking it against onnxruntime.",
        ["hexzero export pretrained hexo.onnx --game hexo"],
    )
    parser.add_argument("player", metavar="PLAYER", help="pretrained, a checkpoint or a run")
    parser.add_argument("out", type=Path, metavar="OUT.onnx", help="the file to write")
    parser.add_argument(
        "--game", choices=list(GAMES), help="whose pretrained network (default: hex)"
    )
    parser.add_argument("--force", action="store_true", help="replace a file that is there")

    parser = options.add_command(
        commands,
        "dataset",
        dataset,
        "write a run's games as encoded positions",
        "Writes the positions in a run's replay window, and their targets, for NumPy.",
        ["hexzero dataset runs/mine mine.npz --encoder plain --target ownership"],
    )
    parser.add_argument("run_dir", metavar="RUN", help="a run directory")
    parser.add_argument("out", type=Path, metavar="OUT.npz", help="the file to write")
    parser.add_argument("--encoder", metavar="NAME", help="to encode with (default: the run's)")
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="NAME",
        help="an auxiliary target to include; may be repeated",
    )
    parser.add_argument("--force", action="store_true", help="replace a file that is there")


def _files_of(source: Path) -> list[Path]:
    """A checkpoint, or what a run has written: not the outputs that a user keeps beside that."""
    own = "run.json", "config.yaml", "*.safetensors", "*/*.safetensors", "tensorboard/*"
    return [source, *(path for pattern in own for path in source.glob(pattern))]


def export(args: argparse.Namespace) -> None:
    source = checkpoint_named(args.player, args.game or "hex")
    if not source.exists():
        raise InputError(f"{args.player!r} has no network: give pretrained, a checkpoint or a run")
    check_output(args.out, args.force, _files_of(source))

    from hexzero.nn.checkpoint import load_checkpoint
    from hexzero.nn.onnx import to_onnx

    network = load_checkpoint(source).network
    if args.game not in (None, network.spec.game.name):
        raise InputError(f"{args.player} was trained on {network.spec.game.name}, not {args.game}")
    model, gap = to_onnx(network)
    write_atomically(args.out, model)
    print(f"Wrote {args.out}. Under onnxruntime its outputs are within {gap:.1e} of torch's.")


def dataset(args: argparse.Namespace) -> None:
    check_output(args.out, args.force, _files_of(Path(args.run_dir).expanduser()))

    from hexzero.runs.dataset import ReplayDataset

    positions = ReplayDataset(args.run_dir, args.encoder, args.target)
    with atomic_file(args.out) as file, output.shown_progress("writing") as progress:
        positions.write_npz(file, progress)
    print(f"Wrote {len(positions):,} positions to {args.out}.")
