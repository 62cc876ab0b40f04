"""Whole searches and the learner on one core, with the shipped Hex network or another.

It uses only what the first release has, so that its Python can run it too:

    python benchmarks/cpu.py --seconds 3 --without int8
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable

import torch

import hexzero
from hexzero import _core
from hexzero.config import LearnerConfig
from hexzero.devices.device import use_threads
from hexzero.inference.lanes import BATCH_NODES, drive, make_lane
from hexzero.learning.learner import Learner
from hexzero.nn.network import Network
from hexzero.players.network import NetworkPlayer

CPU = torch.device("cpu")
GAMES = 32
SIMULATIONS = 32


def rate(work: Callable[[], int], seconds: float) -> float:
    """The median, over calls, of what `work` counts in a second of this process's time."""
    work()
    rates: list[float] = []
    end = time.process_time() + seconds
    while (began := time.process_time()) < end or len(rates) < 3:
        rates.append(work() / (time.process_time() - began))
    return statistics.median(rates)


def midgame(network: Network, seed: int) -> _core.State:
    rng, state = random.Random(seed), network.spec.game.start()
    while len(state.stones()) < 20:
        following = state.copy()
        following.play(rng.choice(state.encode("tactical")["moves"]))
        state = state if following.is_terminal else following
    return state


def search_rate(network: Network, at_once: int, seconds: float) -> float:
    roots = [midgame(network, seed) for seed in range(GAMES)]
    options = _core.SearchOptions(simulations=SIMULATIONS, tactics=False, cache=0)
    pool, lane = _core.SearchPool(roots[0], network.spec.encoder, options), make_lane(network, CPU)

    def search_all() -> int:
        evaluated = 0
        for first in range(0, GAMES, at_once):
            pool.start(roots[first : first + at_once], range(first, first + at_once))
            evaluated += drive([(pool, lane)], BATCH_NODES["cpu"])
        return evaluated

    return rate(search_all, seconds)


def own_games(network: Network) -> _core.Replay:
    start, encoder = network.spec.game.start(), network.spec.encoder
    search, options = _core.SearchOptions(simulations=2, noise=1.0), _core.SelfPlayOptions(games=4)
    pool = _core.SelfPlayPool([start], encoder, search, options, 0)
    pool.set_game_limit(8)
    drive([(pool, make_lane(network, CPU))], BATCH_NODES["cpu"])
    replay = _core.Replay(start, encoder)
    replay.add(pool.take_finished())
    return replay


def learner_rate(network: Network, seconds: float) -> float:
    twin = Network(network.spec)
    twin.load_state_dict(network.state_dict())
    learner, replay = Learner(twin, LearnerConfig(), CPU, 0), own_games(network)
    steps = iter(range(1 << 30))

    def step() -> int:
        learner.train(replay, next(steps))
        return learner.batch_size

    return rate(step, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--game", default="hex", help="hex, quadhex or hexo")
    parser.add_argument("--player", default="pretrained:0.1", help="a checkpoint or a run")
    parser.add_argument("--seconds", type=float, default=3, help="for each of the three figures")
    parser.add_argument("--without", nargs="+", help="fast paths; the first release has none")
    arguments = parser.parse_args()
    if arguments.without:
        from hexzero.devices import fast_paths

        fast_paths.switch_off(arguments.without)
    use_threads(1)
    player = hexzero.load_player(arguments.player, game=arguments.game, device="cpu")
    assert isinstance(player, NetworkPlayer)
    many, one = (search_rate(player.network, n, arguments.seconds) for n in (GAMES, 1))
    print(f"kernels                 {_core.kernel_name()}")
    print(f"search, {GAMES} games       {many:7.0f} positions a second")
    print(f"search, one game       {one:7.0f}, which is {one / many:.2f} of that")
    samples = learner_rate(player.network, arguments.seconds)
    print(f"learner                {samples:7.0f} samples a second")


if __name__ == "__main__":
    main()
