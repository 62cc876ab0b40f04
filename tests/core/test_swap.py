"""The swap rule in the search, with an evaluation that has never met the rule."""

import pytest
import reference as ref

import hexzero

SIZE = 5


def strength(cell):
    """Of a first stone, for its owner: from -0.6 in a corner to 0.6 in the centre."""
    column, row = ord(cell[0]) - ord("a"), int(cell[1:]) - 1
    return 0.6 - 0.3 * (abs(column - 2) + abs(row - 2))


def naive(states):
    """It judges a game by its first stone, loves the centre, and would never swap."""
    logits, values = [], []
    for state in states:
        logits.append([-40 if m == "swap" else 30 * strength(m) for m in state.legal_moves()])
        own = [strength(c) for c, p in state.stones().items() if p == state.to_move]
        other = [strength(c) for c, p in state.stones().items() if p != state.to_move]
        values.append(0.5 * (sum(own) - sum(other)) + 0.15 * (len(own) < len(other)))
    return logits, values


@pytest.mark.parametrize("algorithm", ["gumbel", "puct"])
@pytest.mark.parametrize("opening", ["c3", "a1", "e5"])
def test_a_swap_is_searched_whatever_its_prior(opening, algorithm):
    state = ref.played(hexzero.new_game("hex", size=SIZE, swap=True), [opening])
    [result] = hexzero.search([state], naive, 16, 4, tactics=True, algorithm=algorithm, c_scale=1)
    assert result.moves[-1] == "swap" and result.visits[-1] > 0
    assert (result.move == "swap") == (opening == "c3")


@pytest.mark.parametrize(("game", "size"), [("hex", SIZE), ("quadhex", 6)])
def test_the_first_player_opens_near_balance_under_the_rule(game, size):
    def opening(swap, seed):
        start = hexzero.new_game(game, size=size, swap=swap)
        return hexzero.search([start], naive, 64, seed=seed, tactics=True, q_floor=0.1)[0].move

    assert opening(False, 0) == "c3"
    openings = {opening(True, seed) for seed in range(6)}
    assert len(openings) > 1 and all(-0.1 < strength(cell) < 0.4 for cell in openings)


def test_swap_decisions_are_exact_where_the_game_is_solved():
    plain, start = (hexzero.new_game("hex", size=3, swap=swap) for swap in (False, True))
    winning = {"a2", "a3", "b2", "c1", "c2"}
    for cell in plain.legal_moves():
        [result] = hexzero.search([ref.played(start, [cell])], naive, 5000, tactics=True)
        assert result.proven == "win" and (result.move == "swap") == (cell in winning)
    assert hexzero.search([start], naive, 50_000, tactics=True)[0].proven == "loss"
