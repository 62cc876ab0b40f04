"""Features against their definitions, and symmetries against positions that were really turned."""

import math

import numpy as np
import pytest
import reference as ref

import hexzero


def cells_of(state, graph):
    cells = dict(zip(graph["move_nodes"], graph["moves"], strict=True))
    cells |= dict(zip(graph["stone_nodes"], state.stones(), strict=True))
    return [ref.xy(cells[node]) for node in range(len(graph["x"]))]


def sample(key, every=3, near=False):
    start = ref.variant(key) if isinstance(key, str) else key
    return list(ref.random_positions(start, 2, near))[:-1][::every]


@pytest.mark.parametrize("key", ref.VARIANTS)
def test_plain_features(key):
    for state in sample(key, 1 if key in ("hex-swap", "hexo") else 9):
        graph, board = state.encode("plain"), ref.board_of(state)
        cells = [*board, *(ref.xy(move) for move in state.legal_moves() if move != "swap")]
        if state.game == "hexo":
            mean = np.mean(list(board), axis=0)
            scale = max(1, np.abs(np.array(list(board)) - mean).max())
        else:
            mean = scale = (state.options["size"] - 1) / 2
        expected = []
        for cell in cells:
            nearest = min((ref.distance(cell, stone) for stone in board), default=0)
            owner = [board.get(cell) == p for p in (0, 1, None)]
            place = (np.array(cell) - mean) / scale
            turn = 1 - 2 * state.to_move, state.stones_left / 2
            expected.append([*owner, *turn, *place, nearest and 1 / nearest])
        np.testing.assert_allclose(graph["x"], expected, atol=1e-5)
        node = {cell: i for i, cell in enumerate(cells)}
        assert graph["neighbors"].tolist() == [
            [node.get(n, -1) for n in ref.around(c)] for c in cells
        ]


def relax(steps, links, rule):
    while True:
        before = dict(steps)
        for cell in steps:
            steps[cell] = min(steps[cell], rule(links[cell]))
        if steps == before:
            return steps


def bridged_steps(board, goal, player, far):
    cells = {c for c in ref.goal_cells(goal) if board.get(c) != 1 - player}
    empty, edge = cells - set(board), ref.edge(goal, player, far)
    links = {}
    for cell in cells:
        gaps = set(ref.around(cell)) & empty
        reach = {o for gap in gaps for o in ref.around(gap) if len(gaps & set(ref.around(o))) == 2}
        links[cell] = (reach | set(ref.around(cell))) & cells
    steps = {
        c: 0 if c in edge or len(set(ref.around(c)) & empty & edge) == 2 else math.inf
        for c in cells
    }
    return relax(
        steps, links, lambda near: min((steps[o] + (o in empty) for o in near), default=math.inf)
    )


def two_steps(board, goal, player, far):
    cells = {c for c in ref.goal_cells(goal) if board.get(c) != 1 - player}
    own, edge = cells & set(board), ref.edge(goal, player, far)
    links, steps = {}, {}
    for cell in cells:
        chains = (
            ref.flood({cell, *ref.around(cell)}, own) if cell not in own else ref.flood({cell}, own)
        )
        links[cell] = {o for c in {cell, *chains} for o in ref.around(c)} & cells - own - {cell}
        steps[cell] = 0 if {cell, *chains} & edge else math.inf
    return relax(
        steps, links, lambda near: 1 + sorted([math.inf] * 2 + [steps[o] for o in near])[1]
    )


@pytest.mark.parametrize(("key", "every"), [("hex", 1), ("quadhex", 3), ("hex-wide", 40)])
def test_connection_features(key, every):
    def nearness(steps, horizon):
        return 192 // horizon * (horizon - min(steps, horizon))

    measures = [(ref.steps_from_edge, 12), (bridged_steps, 6), (two_steps, 16)]
    for state in sample(key, every):
        x, board, size = state.encode("tactical")["x"], ref.board_of(state), state.options["size"]
        for index, goal in enumerate(ref.goals(state)):
            for seen in (0, 1):
                for m, (measure, horizon) in enumerate(measures):
                    low, high = (measure(board, goal, state.to_move ^ seen, far) for far in (0, 1))
                    through = {c: low[c] + high[c] + (c not in board) for c in low}
                    best = min(through.values(), default=math.inf)
                    first = 32 * (index > 0) + 12 * seen + 4 * m
                    for c in ref.goal_cells(goal):
                        slack = through.get(c, math.inf) - best if best < math.inf else math.inf
                        assert x[c[1] * size + c[0], first : first + 4].tolist() == [
                            nearness(low.get(c, math.inf), horizon),
                            nearness(high.get(c, math.inf), horizon),
                            nearness(slack, 4),
                            nearness(best, horizon),
                        ]


@pytest.mark.parametrize("key", ["hexo", "hexo-full"])
@pytest.mark.usefixtures("kernels")
def test_window_features(key):
    for state in sample(key, 5, near=True):
        graph, board, length = state.encode("tactical"), state.stones(), state.options["win_length"]
        cells = cells_of(state, graph)
        near = {m for m in state.legal_moves() if any(ref.distance(m, s) <= 2 for s in board)}
        assert set(cells) == near | set(board)
        for row, cell in zip(graph["x"], cells, strict=True):
            counts = np.zeros((2, 3, 4), int)
            for i, window in enumerate(ref.windows_through(cell, length)):
                held = [board[c] for c in window if c in board]
                if len(set(held)) == 1:
                    counts[
                        held[0] ^ state.to_move, i // length, np.clip(length - len(held) - 2, 0, 3)
                    ] += 1
            assert (row[:24] == np.where(counts, 96 + 32 * counts.clip(0, 4), 0).ravel()).all()


def by_cell(state, graph, turn):
    cells = [turn(cell) for cell in cells_of(state, graph)]
    return {
        cell: (
            np.round(row.astype(float), 3).tolist(),
            [cells[n] if n >= 0 else None for n in links],
        )
        for cell, row, links in zip(cells, graph["x"], graph["neighbors"], strict=True)
    }


def assert_same_graph(state, encoder, symmetry, turn, recolour=0):
    label = (lambda c: c) if state.game == "hexo" else (lambda c: ref.name(*c))
    stones = {label(turn(cell)): p ^ recolour for cell, p in ref.board_of(state).items()}
    turned = state.with_stones(stones, state.to_move ^ recolour, state.stones_left)
    ours = by_cell(state, state.encode(encoder, symmetry), turn)
    theirs = by_cell(turned, turned.encode(encoder), lambda cell: cell)
    assert {c: links for c, (_, links) in ours.items()} == {
        c: links for c, (_, links) in theirs.items()
    }
    np.testing.assert_allclose([ours[c][0] for c in ours], [theirs[c][0] for c in ours], atol=2e-3)


@pytest.mark.parametrize("encoder", ["plain", "tactical"])
@pytest.mark.parametrize("name", ["hex", "quadhex"])
def test_hex_symmetries(name, encoder):
    for state in sample(hexzero.new_game(name, size=8, swap=False), 5):
        assert_same_graph(state, encoder, 1, lambda c: (7 - c[0], 7 - c[1]))
        if encoder == "tactical":
            assert_same_graph(state, encoder, 0, lambda c: c[::-1], recolour=1)


@pytest.mark.parametrize("encoder", ["plain", "tactical"])
@pytest.mark.parametrize("symmetry", range(12))
def test_hexo_symmetries(symmetry, encoder):
    def turn(cell):
        q, r = cell
        for _ in range(symmetry % 6):
            q, r = q + r, -q
        return (q + r, -r) if symmetry >= 6 else (q, r)

    for state in sample("hexo", 7, near=True):
        assert_same_graph(state, encoder, symmetry, turn)
