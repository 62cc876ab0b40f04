"""hexzero beside mctx and OpenSpiel, on one core. Needs: pip install mctx pgx open-spiel"""

import os

import jax
import jax.numpy as jnp
import mctx
import pgx
import pyspiel

import hexzero
from hexzero.bench.stages import search_seconds_per_leaf, seconds_per_call
from hexzero.players.bots import UctBot

GAMES, SIMULATIONS, PLAYOUTS = 256, 64, 20_000


def mctx_seconds_per_leaf() -> float:
    """Gumbel search from the empty board, with each leaf's observation and no network."""
    env = pgx.make("hex")
    noise = jax.random.uniform(jax.random.key(0), (GAMES, env.num_actions)) - 0.5

    def evaluate(states):
        logits = jnp.where(states.legal_action_mask, noise, -1e9)
        return logits, jnp.sin(states.observation.reshape(GAMES, -1)[:, ::5].sum(1)) / 2

    def step(_params, _key, action, states):
        mover = states.current_player
        states = jax.vmap(env.step)(states, action)
        logits, value = evaluate(states)
        output = mctx.RecurrentFnOutput(
            reward=states.rewards[jnp.arange(GAMES), mover],
            discount=jnp.where(states.terminated, 0.0, -1.0),
            prior_logits=logits,
            value=jnp.where(states.terminated, 0.0, value),
        )
        return output, states

    @jax.jit
    def search(key, states):
        logits, value = evaluate(states)
        root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=states)
        invalid = ~states.legal_action_mask
        return mctx.gumbel_muzero_policy((), key, root, step, SIMULATIONS, invalid).action_weights

    states = jax.vmap(env.init)(jax.random.split(jax.random.key(1), GAMES))
    seconds = seconds_per_call(lambda: search(jax.random.key(2), states).block_until_ready(), 2)
    return seconds / (GAMES * (SIMULATIONS + 1))


def openspiel_playouts_per_second() -> float:
    game = pyspiel.load_game("hex", {"board_size": 11})
    evaluator = pyspiel.RandomRolloutEvaluator(1, 0)
    bot = pyspiel.MCTSBot(game, evaluator, 1.4, PLAYOUTS, 1000, False, 0, False)
    return PLAYOUTS / seconds_per_call(lambda: bot.step(game.new_initial_state()), 2)


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before JAX starts its threads
    start = hexzero.new_game("hex")
    theirs, ours = mctx_seconds_per_leaf(), search_seconds_per_leaf([start] * GAMES, SIMULATIONS, 2)
    print(f"µs a leaf: mctx {1e6 * theirs:.1f}, hexzero {1e6 * ours:.2f}: {theirs / ours:.1f}x")
    theirs, bot = openspiel_playouts_per_second(), UctBot(PLAYOUTS)
    ours = PLAYOUTS / seconds_per_call(lambda: bot.search(start), 2)
    print(f"UCT, playouts/s: OpenSpiel {theirs:,.0f}, hexzero {ours:,.0f}: {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
