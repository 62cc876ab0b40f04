"""The simulations that the shipped Hex player fits into a second, on one thread and on more."""

import argparse
import statistics

import hexzero
from hexzero.devices.device import use_threads
from hexzero.evaluation.openings import make_openings

POSITIONS, STONES = 12, 6


def simulations(state: hexzero.State, threads: int) -> int:
    use_threads(threads)
    player = hexzero.load_player("pretrained", "hex", threads=threads, device="cpu")
    # The first search also sets the player up.
    player.think(hexzero.new_game("hex", size=5), hexzero.Limits(seconds=0.05))
    return player.think(state, hexzero.Limits(seconds=1)).simulations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    threads = parser.parse_args().threads
    start, counts = hexzero.new_game("hex"), []
    for opening in make_openings(start, POSITIONS, seed=0, moves=STONES):
        state = start.copy()
        for move in opening:
            state.play(move)
        counts.append((simulations(state, 1), simulations(state, threads)))
    one, more = map(statistics.mean, zip(*counts, strict=True))
    ratios = [b / a for a, b in counts]
    print(f"1 thread: {one:.0f}. {threads} threads: {more:.0f}.")
    print(f"{more / one:.2f}x, and {min(ratios):.2f} to {max(ratios):.2f} by position")


if __name__ == "__main__":
    main()
