"""What comes with the package: its version, and the configs, checkpoints and manual beside it."""

import hashlib
import subprocess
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


def bundled(name: str) -> Path:
    """A file or a folder inside an installed wheel, or else in the checkout."""
    package = Path(__file__).resolve().parents[1]
    return (package / "bundled" if (package / "bundled").is_dir() else package.parent) / name


def commit() -> str | None:
    """That of the checkout, or of the one that the wheel was built in."""
    if bundled("COMMIT").exists():
        return bundled("COMMIT").read_text().strip() or None
    if not bundled(".git").exists():
        return None
    command = ["git", "-C", str(bundled("")), "describe", "--always", "--dirty", "--abbrev=40"]
    try:
        found = subprocess.run([*command, "--exclude=*"], capture_output=True, text=True, timeout=9)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return found.stdout.strip() or None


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
        if not (path := bundled("checkpoints") / f"{game}.safetensors").exists():
            raise InputError(f"no network is shipped for {game}, so there is no pretrained")
        return path
    if name.startswith("pretrained:"):
        return _released(name.removeprefix("pretrained:"), game)
    return Path(name).expanduser()
