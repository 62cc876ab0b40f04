"""The replay window, and the append-only shards that it is saved in."""

import logging
from pathlib import Path

from hexzero._core import Replay, State
from hexzero.base.errors import DamagedFileError, InputError
from hexzero.base.storage import Arrays, Format
from hexzero.config.learner import ReplayConfig
from hexzero.nn.spec import NetworkSpec
from hexzero.runs.directory import numbered
from hexzero.selfplay.games import game_count, join_games, position_count

SHARD = Format("replay", 2)

log = logging.getLogger(__name__)

# A shard's number and its positions.
Shards = list[tuple[int, int]]


def read_shard(path: Path, start: State) -> Arrays:
    """Its games in the current format. `start` is any position of their game."""
    version, header, games = SHARD.read_versioned(path)
    if version > 1:
        return games
    # Version 1 gave each policy's moves as indices, which only its own encoder can read.
    try:
        reader = Replay(start, str(header.get("encoder")))
        reader.add(games)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    del games["policy_actions"]
    return games | reader.to_games()


def surviving_shard(path: Path, start: State) -> Arrays | None:
    """None, with a warning, if it is damaged or missing."""
    try:
        if not path.exists():
            raise DamagedFileError(f"{path} is missing")
        return read_shard(path, start)
    except DamagedFileError as error:
        log.warning("%s; going on without its games", error)
        return None


class ReplayStore:
    def __init__(self, folder: Path, spec: NetworkSpec, config: ReplayConfig, threads: int) -> None:
        self.window = Replay(spec.game.start(), spec.encoder, threads)
        self._folder, self._spec, self._config = folder, spec, config
        self._unsaved: list[Arrays] = []
        self._shards: Shards = []

    def _size(self, total: int) -> int:
        """The window is a share of all positions so far, so early, weak games leave it soon."""
        config = self._config
        size = config.min_positions + int(config.share * max(0, total - config.min_positions))
        return min(size, config.max_positions)

    def add(self, games: Arrays, total: int) -> None:
        """`total` is the run's count of positions, these included."""
        if game_count(games):
            self.window.add(games)
            self._unsaved.append(games)
            self.window.trim(self._size(total))

    def _path(self, number: int) -> Path:
        return self._folder / f"shard-{number:06}.safetensors"

    def save(self) -> Shards:
        """Writes the games that are new, and lists the shards that cover the window."""
        if self._unsaved:
            games = join_games(self._unsaved)
            known = [*numbered(self._folder, "shard"), *(number for number, _ in self._shards)]
            number = max(known, default=0) + 1
            SHARD.write(self._path(number), {"game": self._spec.game.name}, games)
            self._shards.append((number, position_count(games)))
            self._unsaved.clear()
        while self._shards and sum(n for _, n in self._shards[1:]) >= max(1, self.window.positions):
            del self._shards[0]
        return list(self._shards)

    def prune(self, needed: Shards) -> None:
        keep = {number for number, _ in needed}
        for number, path in numbered(self._folder, "shard").items():
            if number not in keep:
                path.unlink()

    def restore(self, shards: Shards, total: int) -> None:
        later = sum(positions for _, positions in shards)
        for number, positions in shards:
            later -= positions
            if (games := surviving_shard(self._path(number), self._spec.game.start())) is None:
                continue
            try:
                self.window.add(games)
            except ValueError as error:
                raise InputError(f"{self._path(number)}: {error}") from None
            # Games that had left the window do not come back in the place of a lost shard's.
            self.window.trim(self._size(total) - later)
            self._shards.append((number, positions))
