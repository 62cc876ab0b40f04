"""HeXO's axis encoders against their definitions."""

import numpy as np
import pytest
import reference as ref

import hexzero


def levels(board, cell, length, mover):
    """[axis, side and lack]"""
    counts = np.zeros((3, 2, 4), int)
    for i, window in enumerate(ref.windows_through(cell, length)):
        held = [board[c] for c in window if c in board]
        if len(set(held)) == 1:
            counts[i // length, held[0] ^ mover, np.clip(length - len(held) - 2, 0, 3)] += 1
    return np.where(counts, 96 + 32 * counts.clip(0, 4), 0).reshape(3, 8)


@pytest.mark.parametrize("key", ["hexo", "hexo-full"])
@pytest.mark.parametrize(("encoder", "reach"), [("axes", 2), ("long_axes", 3)])
def test_features_and_links(key, encoder, reach):
    for state in list(ref.random_positions(ref.variant(key), 2, near=True))[:-1:7]:
        graph, board, mover = state.encode(encoder), state.stones(), state.to_move
        assert graph["moves"] == state.encode("tactical")["moves"]
        first = dict(zip(graph["moves"], graph["move_nodes"], strict=True))
        first |= dict(zip(board, graph["stone_nodes"], strict=True))
        assert sorted(first.values()) == list(range(0, len(graph["x"]), 3))
        along = {cell: levels(board, cell, state.options["win_length"], mover) for cell in first}
        anywhere = np.max(list(along.values()), axis=(0, 1)) > 0
        flags = [anywhere[:2].any(), anywhere[4:6].any(), anywhere[0], anywhere[4]]
        for (q, r), node in first.items():
            owner = [board.get((q, r)) == p for p in (mover, 1 - mover, None)]
            status = 128 * np.array([*owner, state.stones_left == 1, *flags])
            for axis, (dq, dr) in enumerate(ref.DIRECTIONS[:3]):
                across = np.delete(along[q, r], axis, axis=0)
                expected = [*along[q, r][axis], *across.max(0), *across.min(0), *status]
                assert graph["x"][node + axis].tolist() == expected
                links = []
                for way in (1, -1):
                    line = [first.get((q + way * k * dq, r + way * k * dr)) for k in (1, 2, 3)]
                    links += [
                        -1 if None in line[: k + 1] else line[k] + axis for k in (0, reach - 1)
                    ]
                    links.append(node + (axis + way) % 3)
                assert graph["neighbors"][node + axis].tolist() == links


def test_only_hexo_has_it():
    with pytest.raises(ValueError, match="axes"):
        hexzero.new_game("hex").encode("axes")
