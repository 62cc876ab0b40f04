"""The search's defence in HeXO, against trying every turn."""

from functools import cache

import pytest
import reference as ref
from core.stand_ins import hashed
from core.test_solver import turns

import hexzero
from hexzero import _core

NODES = 2000
OPTIONS = {"simulations": 2, "tactics": True, "root_solver_nodes": NODES}
SAFE = 1000


def lasts(after):
    """The fewest turns in which the mover wins. A move limit rules out the longer wins."""
    if after.is_terminal or not (turns := _core.solve(after, NODES)[2]):
        return SAFE
    limit = len(after.stones()) + 4 * turns - 7
    if turns < 3 or limit >= after.options["max_moves"]:
        return turns
    hurried = hexzero.new_game("hexo", **after.options | {"max_moves": limit})
    return min(turns, lasts(hurried.with_stones(after.stones(), after.to_move, after.stones_left)))


def chosen_turn(state, **options):
    me, state = state.to_move, state.copy()
    while state.to_move == me:
        state.play(hexzero.search([state], hashed, **OPTIONS, **options)[0].move)
    return state


@cache
def threatened(length, radius):
    """Positions that passing would lose, but not at once, and how long the best turn lasts."""
    start, found = hexzero.new_game("hexo", win_length=length, placement_radius=radius), []
    for seed in range(25):
        for state in list(ref.random_positions(start, seed))[:-1][2:12]:
            passed = state.with_stones(state.stones(), 1 - state.to_move, 2)
            if 1 < lasts(passed) < SAFE == lasts(state):
                best = 0
                for after in turns(state):
                    if (best := max(best, lasts(after))) == SAFE:
                        break
                found.append((state, best))
    return found


@pytest.mark.parametrize(("length", "radius"), [(5, 1), (5, 2), (6, 1)])
def test_a_forced_win_is_stopped_whenever_it_can_be(length, radius):
    savable = [state for state, best in threatened(length, radius) if best == SAFE]
    assert {state.stones_left for state in savable} == {1, length - 4}
    assert all(lasts(chosen_turn(state, defend=True)) == SAFE for state in savable)
    assert not all(lasts(chosen_turn(state)) == SAFE for state in savable)


def test_a_lost_position_is_held_for_longest():
    lost = [(state, best) for state, best in threatened(5, 1) if 2 < best < SAFE]
    assert len(lost) >= 5
    assert [lasts(chosen_turn(state, defend=True)) for state, _ in lost] == [b for _, b in lost]


def test_a_quiet_position_is_searched_as_before():
    start = hexzero.new_game("hexo", placement_radius=2)
    assert hexzero.search([start], hashed, **OPTIONS, defend=True)[0].policy == (
        hexzero.search([start], hashed, **OPTIONS)[0].policy
    )


def test_defences_that_all_lose_do_not_prove_a_loss():
    """The defence leaves out moves that it has not refuted, so its list proves nothing."""
    lost = [state for state, best in threatened(5, 1) if 2 < best < SAFE]
    options = OPTIONS | {"simulations": 30, "solver_nodes": NODES}
    results = hexzero.search(lost, hashed, **options, defend=True)
    assert len(lost) >= 5 and not any(result.proven == "loss" for result in results)
