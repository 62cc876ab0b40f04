"""Hex's virtual connections against brute force and MoHex's solved positions."""

import random
from functools import cache
from itertools import islice

import pytest
import reference as ref
from core.stand_ins import flat

import hexzero
from hexzero.evaluation.solved import solved_positions


def verdict(state, nodes=1000, simulations=0, **options):
    options |= {"simulations": simulations, "tactics": True, "root_solver_nodes": nodes}
    return hexzero.search([state], flat, **options)[0]


def position(size, black, white, to_move, game="hex"):
    stones = dict.fromkeys(black.split(), 0) | dict.fromkeys(white.split(), 1)
    return hexzero.new_game(game, size=size).with_stones(stones, to_move)


def winning_moves(state):
    """By trying every line. A full board has exactly one winner."""
    size, empty = state.options["size"], frozenset(map(ref.xy, state.legal_moves()))
    black = {ref.xy(cell) for cell, side in state.stones().items() if side == 0}

    @cache
    def black_wins(added, left, mover):
        if left:
            choose = all if mover else any
            return choose(after(added, left, mover, cell) for cell in left)
        top = {(x, 0) for x in range(size)} & (black | added)
        return any(y == size - 1 for _, y in ref.flood(top, black | added))

    def after(added, left, mover, cell):
        return black_wins(added if mover else added | {cell}, left - {cell}, 1 - mover)

    mover = state.to_move
    return {ref.name(*cell) for cell in empty if after(frozenset(), empty, mover, cell) != mover}


def check(result, wins):
    if result.proven == "win":
        assert set(result.moves) <= wins
    elif result.proven == "loss":
        assert not wins
    else:
        assert not wins or wins & set(result.moves)


def open_positions(size):
    """Scattered stones with nine cells left, where no one stone wins yet."""
    chance, start = random.Random(size), hexzero.new_game("hex", size=size)
    while True:
        cells = chance.sample(start.legal_moves(), max(1, size * size - 9))
        stones = {cell: chance.randrange(2) for cell in cells}
        held = {ref.xy(cell): side for cell, side in stones.items()}
        if all(ref.path_length(held, ref.goals(start)[0], side) > 1 for side in (0, 1)):
            yield start.with_stones(stones, chance.randrange(2))


@pytest.mark.parametrize("size", [4, 5, 6])
def test_verdicts_agree_with_brute_force(size):
    proofs = []
    for state in islice(open_positions(size), 50):
        wins = winning_moves(state)
        check(verdict(state, nodes=1), wins)
        check(result := verdict(state), wins)
        proofs.append(result.proven)
    assert proofs.count("win") > 20 and proofs.count("loss") > 0


@pytest.mark.parametrize("size", [7, 9])
def test_verdicts_agree_with_solved_positions(size):
    narrowed = losses = 0
    for solved in solved_positions(size):
        state, wins = solved.state, solved.best_moves
        check(result := verdict(state), wins)
        narrowed += len(result.moves) < state.legal_move_count()
        for move in state.legal_moves()[::3]:
            proven = verdict(ref.played(state, [move])).proven
            assert proven != ("win" if move in wins else "loss")
            losses += proven == "win"
    assert narrowed > 50 and losses > 500


@pytest.mark.parametrize("size", [5, 12, 17])
def test_a_proven_win_is_carried_out(size):
    """The boards take two, four and eleven words. A root may lose sight of its last proof."""
    chance = random.Random(size)
    for seed in range(3):
        games = ref.random_positions(hexzero.new_game("hex", size=size), seed)
        state = next(s for s in games if verdict(s).proven == "win")
        winner = state.to_move
        assert state.stones_needed(winner) > 1
        while not state.is_terminal:
            if state.to_move == winner:
                state.play(verdict(state, simulations=1000, considered=400, solver_nodes=1000).move)
            else:
                state.play(chance.choice(verdict(state).moves))
        assert state.winner == winner


def test_an_edge_template_holds_and_an_intrusion_must_be_answered():
    """c3 reaches both edges of 5x5, each by a ziggurat."""
    assert verdict(position(5, "c3", "", 1)).proven == "loss"
    assert verdict(position(5, "c3", "", 1), nodes=0).proven is None
    reply = verdict(position(5, "c3", "c4", 0))
    assert reply.proven == "win" and int(reply.move[1]) > 2


def test_a_small_budget_passes_over_a_far_connection_on_an_open_board():
    ladder, bridges = "f3 f4 f5 f6 f7 f8 f9", "g2 f4 e6 d8 c10"
    assert verdict(position(11, bridges, "", 1), nodes=100).proven == "loss"
    assert verdict(position(11, ladder, "", 1), nodes=100).proven == "loss"
    assert verdict(position(11, "f3 f4 f6 f8 f9", "", 0), nodes=100).proven is None
    assert verdict(position(11, "f3 f4 f6 f8 f9", "", 0), nodes=1000).proven == "win"


def test_swap_and_quadrants_are_left_to_the_network():
    rule = hexzero.new_game("hex", size=3, swap=True)
    assert verdict(hexzero.new_game("hex", size=3)).proven == "win"
    assert verdict(rule).proven is None and verdict(ref.played(rule, "b2")).proven is None
    assert verdict(position(6, "c2 c3 c4 c5", "", 0)).proven == "win"
    assert verdict(position(6, "c2 c3 c4 c5", "", 0, "quadhex")).proven is None
