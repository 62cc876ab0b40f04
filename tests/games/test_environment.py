"""The PettingZoo environments, by PettingZoo's own tests and against the referee."""

import random
import subprocess
import sys

import numpy as np
import pytest
import reference as ref
from pettingzoo import test as zoo

import hexzero
from hexzero.games import GAMES


@pytest.mark.filterwarnings("ignore:Observation", "ignore:The observation", "ignore:Action mask")
@pytest.mark.parametrize("game", GAMES)
def test_pettingzoos_checks(game):
    zoo.api_test(hexzero.env(game), num_cycles=150)
    zoo.seed_test(lambda: hexzero.env(game), num_cycles=5)


@pytest.mark.parametrize("key", ref.VARIANTS)
def test_an_episode_is_a_game(key):
    rng, state = random.Random(key), ref.variant(key)
    env, returns = hexzero.env(state.game, "ansi", **state.options), {}
    env.reset()
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        assert over == state.is_terminal
        if over:
            returns[agent] = reward
            env.step(None)
            continue
        assert agent == f"player_{state.to_move}"
        allowed = [env.move_of(action) for action in np.flatnonzero(seen["action_mask"])]
        assert sorted(allowed) == sorted(state.legal_moves())
        assert not env.observe(f"player_{1 - state.to_move}")["action_mask"].any()
        state.play(move := "swap" if "swap" in allowed else rng.choice(allowed))
        env.step(env.action_of(move))
    scores = {0: (1, -1), 1: (-1, 1), None: (0, 0)}[state.winner]
    assert (returns["player_0"], returns["player_1"]) == scores and env.render()


def test_observations_are_the_observers():
    env = hexzero.env("hex", size=3)
    env.reset()
    env.step(5)  # c2
    with pytest.raises(ValueError, match="occupied"):
        env.step(5)
    with pytest.raises(ValueError, match="from 0 to 8"):
        env.step(-1)
    assert np.argwhere(env.observe("player_0")["observation"]).tolist() == [[1, 2, 0]]
    assert env.observe("player_1")["observation"][1, 2].tolist() == [0, 1, 1]
    env = hexzero.env("hexo")
    env.reset()
    env.step(env.action_of((2, -1)))
    assert env.last()[0]["observation"][:3].tolist() == [[0, 0, 0, 1], [2, -1, 1, 0], [0] * 4]


def test_pettingzoo_is_optional():
    script = "import sys; sys.modules['pettingzoo'] = None; import hexzero; hexzero.env()"
    done = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith("pip install 'hexzero[env]'\n")
