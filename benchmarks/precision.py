"""A released player in 8 bits against itself in 16, with simulations chosen to take equal time.

python benchmarks/precision.py hex --size 9 --simulations 24 16 --games 1000
"""

import argparse
import time
from collections.abc import Sequence

import hexzero
from hexzero._core import State
from hexzero.config.device import FastPath
from hexzero.devices import fast_paths
from hexzero.devices.device import use_threads
from hexzero.games import Move
from hexzero.players.base import BuiltInPlayer


class Metered(BuiltInPlayer):
    """Counts this process's own time, so that a busy machine does not matter."""

    def __init__(self, name: str, player: BuiltInPlayer, without: list[FastPath]) -> None:
        self.name, self._player, self._without = name, player, without
        self.seconds, self.moves = 0.0, 0

    def choose_many(self, states: Sequence[State]) -> list[Move]:
        began = time.process_time()
        with fast_paths.without(self._without):
            moves = self._player.choose_many(states)
        self.seconds += time.process_time() - began
        self.moves += len(moves)
        return moves


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("game", help="hex, quadhex or hexo")
    parser.add_argument("--size", type=int, help="of the board")
    parser.add_argument("--simulations", type=int, nargs=2, required=True, help="8 bits, then 16")
    parser.add_argument("--games", type=int, default=1000, help="in pairs of one opening")
    arguments = parser.parse_args()
    use_threads(1)
    narrow, wide = (
        hexzero.load_player("pretrained:0.1", game=arguments.game, simulations=count, device="cpu")
        for count in arguments.simulations
    )
    players = Metered("8 bits", narrow, []), Metered("16 bits", wide, ["int8"])
    start = hexzero.new_game(arguments.game, **{"size": arguments.size} if arguments.size else {})
    result = hexzero.play_match(*players, start, arguments.games)
    low, high = result.interval
    print(f"8 bits score {result.score:.3f} ({low:.3f} to {high:.3f})")
    for player in players:
        print(f"{player.name}: {1e3 * player.seconds / player.moves:.2f} ms a move")


if __name__ == "__main__":
    main()
