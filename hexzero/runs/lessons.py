"""Games to learn from that the network does not play itself: a teacher's, or recorded ones."""

import json
import logging
import random
import tempfile
import weakref
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from hexzero._core import Replay, taught_game
from hexzero.base.errors import InputError
from hexzero.base.seeds import derive_seed
from hexzero.base.storage import Arrays
from hexzero.config.run import TrainConfig
from hexzero.games import new_game
from hexzero.records.files import read_collection
from hexzero.records.record import Record
from hexzero.runs.dataset import run_games
from hexzero.runs.directory import saved_config
from hexzero.selfplay.games import game_count, join_games

SUFFIXES = (".sgf", ".sgfs", ".hsgf", ".htttx", ".json", ".jsonl")  # taken from a folder
GAMES_A_PORTION = 32
NAMED_FAULTS = 3

log = logging.getLogger(__name__)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # macOS leaves a hidden ._NAME beside each file that it zips or copies to another disk.
    found = [p for p in sorted(path.rglob("[!.]*")) if p.suffix.lower() in SUFFIXES and p.is_file()]
    if not found:
        raise InputError(f"records: {path} is no run, and holds no {', '.join(SUFFIXES)} file")
    return found


def _flaw(record: Record, game: str) -> str | None:
    """Why a record cannot be learned from."""
    start = record.start
    if start.game != game:
        return f"of {start.game}, not {game}"
    if record.edits or start.key != new_game(game, **start.options).key:
        return "with set-up stones or passes"
    if not record.moves:
        return "with no moves"
    if record.winner() is None:
        return "with no winner"
    return None


class _Shelf:
    """Games in a temporary file, so that each takes eight bytes of memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.places, self.checksum = array("q"), 0

    def add(self, record: Record) -> None:
        game = record.start.game, record.start.options, record.moves, record.winner()
        line = json.dumps(game, separators=(",", ":")).encode() + b"\n"
        self.places.append(self._file.tell())
        self.checksum = zlib.crc32(line, self.checksum)
        self._file.write(line)

    def game(self, place: int) -> Arrays:
        self._file.seek(place)
        name, options, listed, winner = json.loads(self._file.readline())
        moves = [move if isinstance(move, str) else tuple(move) for move in listed]
        return taught_game(new_game(name, **options), moves, winner)


@lru_cache(maxsize=1)
def _order(count: int, seed: int) -> Sequence[int]:
    order = list(range(count))
    random.Random(seed).shuffle(order)
    return order


class RecordedGames:
    """The games of `config.records`, served a portion at a time, round and round.

    `checksum` is of the games that are learned from.
    """

    def __init__(self, config: TrainConfig) -> None:
        self._seed, self._start = config.seed, config.game.start()
        self._skipped: Counter[str] = Counter()
        self._faults: list[str] = []
        self._of_runs: list[Arrays] = []
        self._shelf = _Shelf()
        for path in (Path(name).expanduser() for name in config.records):
            if (path / "run.json").exists():
                self._of_runs += self._of_run(path)
                continue
            for file in _files(path):
                try:
                    self._shelve(file)
                except InputError as error:
                    if file == path:
                        raise
                    self._leave_out("unreadable as files", str(error))
        random.Random(derive_seed(self._seed, "records")).shuffle(self._shelf.places)
        self.checksum = self._shelf.checksum
        for games in self._of_runs:
            self.checksum = zlib.crc32(games["moves"].tobytes(), self.checksum)
        skipped = ", ".join(f"{count} {flaw}" for flaw, count in self._skipped.most_common())
        faults = "".join(f"\n  {fault}" for fault in self._faults)
        if not (count := sum(map(game_count, self._of_runs)) + len(self._shelf.places)):
            raise InputError(f"records: there is no game to learn from ({skipped}){faults}")
        if skipped:
            log.warning(
                "records: learning from %d games, and leaving out %s%s", count, skipped, faults
            )

    def _of_run(self, path: Path) -> Iterator[Arrays]:
        if (game := saved_config(path).game.name) != self._start.game:
            raise InputError(f"records: {path} is a run of {game}, not {self._start.game}")
        for shard in run_games(path):
            window = Replay(self._start, "plain")
            try:
                window.add(shard)
            except ValueError as error:
                raise InputError(f"records: {path}: {error}") from None
            if window.positions:
                yield window.to_games()

    def _leave_out(self, flaw: str, fault: str) -> None:
        self._skipped[flaw] += 1
        if len(self._faults) < NAMED_FAULTS:
            self._faults.append(fault)

    def _shelve(self, path: Path) -> None:
        for number, record in enumerate(read_collection(path), 1):
            if isinstance(record, InputError):
                self._leave_out("illegal or cut off", f"{path}: game {number}: {record}")
            elif flaw := _flaw(record, self._start.game):
                self._skipped[flaw] += 1
            else:
                self._shelf.add(record)

    def portion(self, index: int) -> Arrays:
        """Each round serves every portion once, in an order of its own."""
        firsts = range(0, len(self._shelf.places), GAMES_A_PORTION)
        count = len(self._of_runs) + len(firsts)
        rounds, place = divmod(index, count)
        chosen = _order(count, derive_seed(self._seed, "records", rounds))[place]
        if chosen < len(self._of_runs):
            return self._of_runs[chosen]
        first = firsts[chosen - len(self._of_runs)]
        places = self._shelf.places[first : first + GAMES_A_PORTION]
        return join_games([self._shelf.game(place) for place in places])
