"""Games to learn from that the network does not play itself: a teacher's, or recorded ones."""

import logging
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from hexzero import _core
from hexzero.bundled import checkpoint_named
from hexzero.config import TrainConfig, parse
from hexzero.errors import InputError
from hexzero.games import new_game
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.network import Network
from hexzero.records.files import read_records
from hexzero.records.record import Record
from hexzero.seeds import derive_seed
from hexzero.selfplay.games import game_count, join_games
from hexzero.storage import Arrays
from hexzero.training.dataset import run_games
from hexzero.training.run_directory import saved_config

SUFFIXES = (".sgf", ".sgfs", ".hsgf", ".htttx")  # what is taken from a folder
GAMES_A_PORTION = 32

log = logging.getLogger(__name__)


def load_teacher(config: TrainConfig) -> Network | None:
    if config.teacher is None:
        return None
    teacher = load_checkpoint(checkpoint_named(config.teacher, config.game.name)).network
    if (game := teacher.spec.game.name) != config.game.name:
        raise InputError(f"teacher={config.teacher} plays {game}, not {config.game.name}")
    return teacher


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


class RecordedGames:
    """The games of `config.records`, served a portion at a time, round and round."""

    def __init__(self, config: TrainConfig) -> None:
        self._seed, self._start = config.seed, config.game.start()
        self._skipped: Counter[str] = Counter()
        self._portions: list[Arrays] = []
        games: list[Arrays] = []
        for path in (Path(name).expanduser() for name in config.records):
            if (path / "run.json").exists():
                self._portions += self._of_run(path)
            else:
                games += (game for file in _files(path) for game in self._of_file(file))
        random.Random(derive_seed(self._seed, "records")).shuffle(games)
        for first in range(0, len(games), GAMES_A_PORTION):
            self._portions.append(join_games(games[first : first + GAMES_A_PORTION]))
        skipped = ", ".join(f"{count} {flaw}" for flaw, count in self._skipped.most_common())
        if not self._portions:
            raise InputError(f"records: there is no game to learn from ({skipped})")
        if skipped:
            count = sum(map(game_count, self._portions))
            log.warning("records: learning from %d games, and leaving out %s", count, skipped)

    def _of_run(self, path: Path) -> Iterator[Arrays]:
        if (game := parse(TrainConfig, saved_config(path)).game.name) != self._start.game:
            raise InputError(f"records: {path} is a run of {game}, not {self._start.game}")
        for shard in run_games(path):
            window = _core.Replay(self._start, "plain")
            try:
                window.add(shard)
            except ValueError as error:
                raise InputError(f"records: {path}: {error}") from None
            if window.positions:
                yield window.to_games()

    def _of_file(self, path: Path) -> Iterator[Arrays]:
        for record in read_records(path):
            if flaw := _flaw(record, self._start.game):
                self._skipped[flaw] += 1
            else:
                winner = record.winner()
                assert winner is not None
                yield _core.taught_game(record.start, record.moves, winner)

    def portion(self, index: int) -> Arrays:
        """Each round serves every portion once, in an order of its own."""
        rounds, place = divmod(index, len(self._portions))
        order = list(range(len(self._portions)))
        random.Random(derive_seed(self._seed, "records", rounds)).shuffle(order)
        return self._portions[order[place]]
