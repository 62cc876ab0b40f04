"""What self-play teaches.

A game's moves do not depend on `td_lambda`, and at 0 its targets are the searches' own values.
"""

import numpy as np
import pytest
import reference as ref
from core.self_play import move_of, play, states_of
from core.stand_ins import flat

import hexzero


def signed(key, games):
    """For each game: its states, its slice, the taught plies, and targets for the first player."""
    for states, span in states_of(key, games):
        signs = np.array([1 - 2 * state.to_move for state in states[:-1]])
        yield (
            states,
            span,
            np.flatnonzero(games["policy_sizes"][span]),
            signs * games["values"][span],
        )


def both(key, td_lambda, **options):
    blended, own = (play(key, td_lambda=weight, **options) for weight in (td_lambda, 0))
    for game, (*_, values) in zip(signed(key, blended), signed(key, own), strict=True):
        yield blended, *game, values


@pytest.mark.parametrize("key", ["hex", "hexo"])
def test_a_target_blends_the_search_value_with_the_next_target(key):
    checked = 0
    for _, states, _, taught, targets, values in both(key, 0.7, tactics=False):
        if (winner := states[-1].winner) is not None:
            later = np.append(targets[1:], 1 - 2 * winner)
            np.testing.assert_allclose(targets, 0.7 * later + 0.3 * values, atol=1e-6)
            checked += np.count_nonzero(np.abs(targets - values)[taught] > 0.05)
    assert checked > 20


def test_nothing_after_a_stray_move_is_blended_in():
    for *_, targets, values in both("hex", 0.9, tactics=False, stray_rate=1.0):
        np.testing.assert_array_equal(targets, values)


def test_a_stray_move_in_place_of_a_forced_one_ends_the_blend_too():
    checked = 0
    for games, states, span, taught, targets, values in both("hex", 0.9, stray_rate=0.5, games=300):
        for ply in taught[taught < len(targets) - 1]:
            if ply + 1 in taught:
                continue
            [block] = hexzero.search([states[ply + 1]], flat, 1, tactics=True, solver_nodes=2)[
                0
            ].moves
            if move_of(states[0], int(games["moves"][span][ply + 1])) != block:
                checked += abs(values[ply]) < 1
                assert targets[ply] == values[ply]
    assert checked > 3


def test_a_game_that_meets_the_move_limit_is_not_taught_as_a_draw():
    start = hexzero.new_game("hexo", win_length=12, placement_radius=2, max_moves=20)
    for _, states, _, _, targets, values in both(start, 1.0):
        assert states[-1].winner is None and values[11] != 0
        np.testing.assert_array_equal(targets, np.full(20, values[11]))


def test_a_solvers_win_is_taken_and_taught():
    start = hexzero.new_game("hexo", win_length=5, placement_radius=4)
    games = play(start, td_lambda=0.5, stray_rate=0.05, search={"root_solver_nodes": 100})
    lessons = 0
    for states, _, taught, targets in signed(start, games):
        wins = (t for t, s in enumerate(states[:-1]) if hexzero.solve(s, 100).outcome == "win")
        proof = next(wins)
        winner = states[proof].to_move
        assert states[-1].winner == winner and (targets[proof:] == 1 - 2 * winner).all()
        assert len(states) - proof <= 4 * hexzero.solve(states[proof], 100).turns + 8
        assert proof in taught and len(states) - 2 in taught  # the winning stone too
        lessons += sum(states[ply].to_move != winner for ply in taught if ply > proof)
    assert lessons > 0


def test_swap_games_teach_what_follows_a_swap_but_not_the_opening():
    games, start = play("hex-swap", opening_moves=2, games=60), ref.variant("hex-swap")
    swaps = 0
    for _, span in states_of("hex-swap", games):
        sizes, second = games["policy_sizes"][span], move_of(start, int(games["moves"][span][1]))
        assert sizes[0] == 0
        swaps += second == "swap" and sizes[1] == 0
    assert swaps >= 5
    assert play("hex")["policy_sizes"][0] > 0


def test_a_game_that_is_played_out_tells_whom_resigning_would_have_named():
    resigned, played = (play("hex", resign_value=0.0, play_out_rate=rate) for rate in (0.0, 1.0))
    early = resigned["lengths"] < played["lengths"]
    assert early.any() and (resigned["verdicts"] == -1).all()
    assert played["verdicts"][early].tolist() == resigned["winners"][early].tolist()


def test_a_decided_game_can_be_finished_without_teaching_its_moves():
    options = {"resign_value": 0.0, "play_out_rate": 0.0, "tactics": False}
    resigned, finished = (play("hex", finish=finish, **options) for finish in (False, True))
    games, early = (states_of("hex", resigned), states_of("hex", finished)), 0
    for (short, _), (states, span) in zip(*games, strict=True):
        assert states[-1].is_terminal and states[len(short) - 1].key == short[-1].key
        if not short[-1].is_terminal:
            early += 1
            sizes = finished["policy_sizes"][span]
            assert sizes[: len(short) - 1].all() and sizes[len(short) - 1] == 0
    assert early > 2 and (finished["verdicts"] == -1).all()
