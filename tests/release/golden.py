"""What the encoders and the shipped networks make of fixed positions."""

import hashlib

import numpy as np
import reference as ref

import hexzero
from hexzero.base.bundled import checkpoint_named

RELEASES = sorted(path.name.removeprefix("release-") for path in ref.DATA.glob("release-*"))


def shipped(release, game):
    return checkpoint_named(f"pretrained:{release}", game)


def position(case):
    moves = [move if isinstance(move, str) else tuple(move) for move in case["moves"]]
    return ref.played(hexzero.new_game(case["game"], **case["options"]), moves)


def digests(state, encoder, symmetries):
    """One for each symmetry. Floats are rounded, since compilers differ in the last bit."""
    found = []
    for symmetry in range(symmetries):
        graph = state.encode(encoder, symmetry)
        x = graph["x"] if graph["x"].dtype == np.uint8 else np.rint(graph["x"] * 4096)
        tables = x, graph["neighbors"], graph["move_nodes"], graph["stone_nodes"]
        text = repr([*(table.astype(int).tolist() for table in tables), graph["moves"]])
        found.append(hashlib.sha256(text.encode()).hexdigest()[:10])
    return found


def network_outputs(network, state):
    """The value's score, and the logits of up to 24 moves, evenly spread."""
    import torch

    from hexzero.graphs.batch import GraphBatch

    encoder = network.spec.encoder
    with torch.no_grad():
        logits, score = network(GraphBatch.from_states([state], encoder))
    nodes = state.encode(encoder)["move_nodes"]
    return [score.item(), *logits.numpy()[nodes[:: -(-len(nodes) // 24)]].tolist()]


def player_outputs(player, state):
    """The raw policy's value and its largest prior, through the search's own kernels."""
    [result] = player.analyze([state])
    return [result.value, max(result.prior)]
