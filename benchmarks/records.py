"""CPU time and peak memory of `records=` for one file of many small games.

python benchmarks/records.py 50000 500000
"""

import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import hexzero
from hexzero.recipes.composing import compose
from hexzero.records.files import format_record
from hexzero.runs.lessons import RecordedGames


def random_game(rng: random.Random) -> str:
    state = hexzero.new_game("hex", size=3)
    record = hexzero.Record(state.copy(), names=("north", "east"))
    while not state.is_terminal:
        record.moves.append(rng.choice(state.legal_moves()))
        state.play(record.moves[-1])
    return format_record(record)


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    rng = random.Random(0)
    games = [random_game(rng) for _ in range(1000)]
    with tempfile.TemporaryDirectory() as folder:
        config = compose([f"records={(path := Path(folder) / 'games.sgfs')}"])
        before = peak_megabytes()
        for count in sorted(map(int, sys.argv[1:])):
            with path.open("w") as file:
                file.writelines(games[n % len(games)] for n in range(count))
            began = time.process_time()
            RecordedGames(config).portion(0)
            seconds, grown = time.process_time() - began, peak_megabytes() - before
            size = path.stat().st_size / 1e6
            print(
                f"{count} games, {size:.0f} MB: {seconds:.1f} s of CPU, {grown:.0f} MB more memory"
            )


if __name__ == "__main__":
    main()
