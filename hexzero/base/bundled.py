"""Finds configs/ and checkpoints/: inside an installed wheel, or else in the checkout."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from hexzero.base.errors import InputError

VERSION = version("hexzero")

# How the SHA-256 of each release's players begins. When one is replaced as `pretrained`, its file
# stays in checkpoints/ under a name such as hex-0.1.safetensors.
RELEASED = {
    "0.1": {"hex": "5b7298d8fda6c341", "quadhex": "53b99bc73073dc83", "hexo": "7a64296da090259a"},
    "0.2": {"hex": "f9e5ccb465ef3a9b", "quadhex": "fb6e3298f68312f7", "hexo": "cdf5e96d9ce873b3"},
}


def bundled(folder: str) -> Path:
    package = Path(__file__).resolve().parents[1]
    installed = package / "bundled" / folder
    return installed if installed.is_dir() else package.parent / folder


def _released(release: str, game: str) -> Path:
    if game not in RELEASED.get(release, {}):
        known = ", ".join(f"pretrained:{v}" for v, games in RELEASED.items() if game in games)
        raise InputError(f"no release {release!r} has a {game} player; there is {known or 'none'}")
    for path in bundled("checkpoints").glob(f"{game}[.-]*safetensors"):
        if hashlib.sha256(path.read_bytes()).hexdigest().startswith(RELEASED[release][game]):
            return path
    raise InputError(f"{bundled('checkpoints')} has lost the {game} player of release {release}")


def checkpoint_named(name: str, game: str) -> Path:
    """A path, or the game's shipped checkpoint: `pretrained`, or a release's, `pretrained:0.1`."""
    if name == "pretrained":
        return bundled("checkpoints") / f"{game}.safetensors"
    if name.startswith("pretrained:"):
        return _released(name.removeprefix("pretrained:"), game)
    return Path(name).expanduser()
