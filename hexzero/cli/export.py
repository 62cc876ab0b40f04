"""hexzero export and hexzero dataset"""

import argparse
import io
from pathlib import Path

from hexzero.bundled import checkpoint_named
from hexzero.cli import options
from hexzero.errors import InputError
from hexzero.games import GAMES


def add_commands(commands: options.Commands) -> None:
    parser = commands.add_parser(
        "export",
        help="write a network as ONNX",
        description="Writes a network as ONNX, after checking it against onnxruntime.",
        epilog="example: hexzero export pretrained hexo.onnx --game hexo",
    )
    parser.add_argument("player", metavar="PLAYER", help="pretrained, a checkpoint or a run")
    parser.add_argument("out", type=Path, metavar="OUT.onnx", help="a file that is not there yet")
    parser.add_argument(
        "--game", choices=list(GAMES), help="whose pretrained network (default: hex)"
    )
    parser.set_defaults(run=export)

    parser = commands.add_parser(
        "dataset",
        help="write a run's games as encoded positions",
        description="Writes the positions that a run has kept, and their targets, for NumPy.",
        epilog="example: hexzero dataset runs/mine mine.npz --encoder plain --target ownership",
    )
    parser.add_argument("run_dir", metavar="RUN", help="a run directory")
    parser.add_argument("out", type=Path, metavar="OUT.npz", help="a file that is not there yet")
    parser.add_argument("--encoder", metavar="NAME", help="to encode with (default: the run's)")
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="NAME",
        help="an auxiliary target to include; may be repeated",
    )
    parser.set_defaults(run=dataset)


def _require_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists and is never overwritten")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")


def export(args: argparse.Namespace) -> None:
    _require_new(args.out)
    source = checkpoint_named(args.player, args.game or "hex")
    if not source.exists():
        raise InputError(f"{args.player!r} has no network: give pretrained, a checkpoint or a run")

    from hexzero.nn.checkpoint import load_checkpoint
    from hexzero.nn.onnx import to_onnx
    from hexzero.storage import write_atomically

    network = load_checkpoint(source).network
    if args.game not in (None, network.spec.game.name):
        raise InputError(f"{args.player} was trained on {network.spec.game.name}, not {args.game}")
    model, gap = to_onnx(network)
    write_atomically(args.out, model)
    print(f"Wrote {args.out}. Under onnxruntime its outputs are within {gap:.1e} of torch's.")


def dataset(args: argparse.Namespace) -> None:
    _require_new(args.out)

    import numpy as np

    from hexzero.storage import write_atomically
    from hexzero.training.dataset import ReplayDataset

    positions, file = ReplayDataset(args.run_dir, args.encoder, args.target), io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **positions.arrays())
    write_atomically(args.out, file.getvalue())
    print(f"Wrote {len(positions):,} positions to {args.out}.")
