"""Evaluation functions that need no network."""

import hashlib

from hexzero.games.moves import move_text


def unit(text):
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:2], "big") / 65536


def hashed(states):
    logits, values = [], []
    for state in states:
        held = [
            sorted(move_text(c) for c, p in state.stones().items() if p == side) for side in (0, 1)
        ]
        key = "/".join(" ".join(cells) for cells in held)
        values.append(1.5 * unit(key) - 0.75)
        logits.append([4 * unit(f"{key}|{move_text(m)}") - 2 for m in state.legal_moves()])
    return logits, values


def flat(states):
    return [[0.0] * s.legal_move_count() for s in states], [0.0] * len(states)
