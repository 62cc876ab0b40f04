"""Real positions, for checking and sizing a network where there are no games yet."""

import random

from hexzero._core import State
from hexzero.nn.spec import NetworkSpec


def random_positions(spec: NetworkSpec, count: int) -> list[State]:
    """The first positions of seeded random games, among the moves that the encoder offers."""
    rng, states = random.Random(0), [spec.game.start()]
    while len(states) < count:
        state = states[-1].copy()
        state.play(rng.choice(state.encode(spec.encoder)["moves"]))
        states.append(states[0] if state.is_terminal else state)
    return states
