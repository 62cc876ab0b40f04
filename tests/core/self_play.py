"""Self-play with a stand-in for the network."""

import numpy as np
import reference as ref

from hexzero import _core


def start_of(key):
    return ref.variant(key) if isinstance(key, str) else key


def arrays_for(start, encoder, graphs, nodes):
    features, compact, _ = start.encoder_format(encoder)
    x = np.zeros((nodes, features), np.uint8 if compact else np.float32)
    return (
        x,
        np.zeros((nodes, 6), np.int32),
        np.zeros(nodes, np.int32),
        np.zeros(graphs + 1, np.int32),
    )


def play(
    key,
    encoder="tactical",
    threads=1,
    max_nodes=10**6,
    seed=0,
    games=12,
    tactics=True,
    search=(),
    **options,
):
    start = start_of(key)
    search = _core.SearchOptions(
        simulations=6,
        considered=3,
        noise=1,
        tactics=tactics,
        cache=16,
        solver_nodes=2,
        **dict(search),
    )
    pool = _core.SelfPlayPool(
        [start], encoder, search, _core.SelfPlayOptions(games=4, **options), seed, threads
    )
    pool.set_game_limit(games)
    while (size := pool.collect(max_nodes))[0]:
        x, _, _, node_ptr = arrays = arrays_for(start, encoder, *size)
        pool.write(*arrays)
        logits = np.sin(x.astype(np.float32).sum(1))
        pool.submit(logits, np.sin(logits[node_ptr[:-1]]))
    return pool.take_finished()


def move_of(start, code):
    if size := start.options.get("size"):
        return "swap" if code == size * size else ref.name(code % size, code // size)
    return (code + 2**31) >> 32, (code + 2**31) % 2**32 - 2**31


def states_of(key, games):
    """Each game's positions, with the slice of the arrays that is its own."""
    end = 0
    for length in games["lengths"]:
        states, span = [start_of(key)], slice(end, end := end + length)
        for code in games["moves"][span].tolist():
            states.append(ref.played(states[-1], [move_of(states[0], code)]))
        yield states, span
