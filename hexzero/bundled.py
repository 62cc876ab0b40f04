"""Finds configs/ and checkpoints/: inside an installed wheel, or else in the checkout."""

from pathlib import Path


def bundled(folder: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


def checkpoint_named(name: str, game: str) -> Path:
    """A path, or for `pretrained` the game's shipped checkpoint."""
    if name == "pretrained":
        return bundled("checkpoints") / f"{game}.safetensors"
    return Path(name).expanduser()
