"""The HeXO solver against hexo-strix's positions and brute force."""

import itertools

import pytest
import reference as ref

import hexzero


def turns(state):
    """The position after every legal turn, or part of one that ends the game."""
    seen = set()
    for first in state.legal_moves():
        half = ref.played(state, [first])
        whole = (
            [half]
            if half.to_move != state.to_move
            else (ref.played(half, [m]) for m in half.legal_moves())
        )
        for after in whole:
            if after.key not in seen:
                seen.add(after.key)
                yield after


def assert_wins_against_everything(state, limit):
    """Follows the solver, and answers it with every legal pair of stones."""
    me, length, solution = state.to_move, state.options["win_length"], hexzero.solve(state, 20_000)
    assert solution.outcome == "win" and limit > 0
    after = ref.played(state, solution.turn)
    if after.is_terminal:
        assert after.winner == me
        return
    assert after.to_move != me
    standing = ref.threats(after.stones(), me, length)
    for reply in turns(after):
        assert not reply.is_terminal
        stones = reply.stones()
        room = reply.options["max_moves"] + 1 - len(stones)
        if not any(len(gaps) <= room and gaps.isdisjoint(stones) for gaps in standing):
            assert_wins_against_everything(reply, limit - 1)


@pytest.mark.parametrize(
    ("length", "radius", "limit"), [(4, 1, 40), (5, 1, 40), (5, 2, 24), (4, 1, 12)]
)
def test_wins_hold_against_every_defence(length, radius, limit):
    start = hexzero.new_game("hexo", win_length=length, placement_radius=radius, max_moves=limit)
    depths = []
    for state in (
        s for seed in range(30) for s in list(ref.random_positions(start, seed))[:-1][:18]
    ):
        solution = hexzero.solve(state, 300)
        if solution.outcome == "win" and depths.count(solution.turns) < 3 and solution.turns < 5:
            depths.append(solution.turns)
            assert_wins_against_everything(state, 12)
    assert max(depths) >= 3 - (limit == 12)


def test_every_win_in_two_turns_is_found():
    start = hexzero.new_game("hexo", win_length=5, placement_radius=1)
    verdicts = set()
    for state in (
        s for seed in range(4) for s in list(ref.random_positions(start, seed))[:-1][4:14]
    ):
        me = state.to_move

        def unstoppable(after, me=me):
            if after.is_terminal:
                return True
            own = ref.threats(after.stones(), me, 5)
            pairs = itertools.combinations_with_replacement(set().union(*own), 2)
            blocked = not own or any(all(gaps & set(pair) for gaps in own) for pair in pairs)
            return not blocked and not ref.threats(after.stones(), 1 - me, 5)

        solution, expected = hexzero.solve(state, 50), any(map(unstoppable, turns(state)))
        assert (solution.outcome == "win" and solution.turns <= 2) == expected
        verdicts.add(expected)
    assert verdicts == {False, True}


def test_finds_hexo_strixs_forced_wins():
    for case in ref.cases("hexo_forced_wins.jsonl"):
        state = ref.played(hexzero.new_game("hexo"), case["moves"])
        assert hexzero.solve(state, 300_000).outcome == "win"


def test_running_out_of_nodes_is_not_a_no():
    longest = max(ref.cases("hexo_forced_wins.jsonl"), key=lambda case: case["turns"])
    state = ref.played(hexzero.new_game("hexo"), longest["moves"])
    assert hexzero.solve(state, 1).outcome == "unknown"
    assert hexzero.solve(hexzero.new_game("hexo"), 1).outcome == "none"


def test_a_counter_threat_comes_first():
    three_lines = {cell: 0 for i in (1, 2, 3) for cell in [(i, 0), (0, i), (-i, i)]}
    start = hexzero.new_game("hexo")
    assert hexzero.solve(start.with_stones(three_lines, 0)).outcome == "win"
    open_four = {(40 + i, 40): 1 for i in range(4)}
    state = start.with_stones(three_lines | open_four, 0)
    assert hexzero.solve(state).outcome == "none"
    [result] = hexzero.search(
        [state], lambda s: ([[0] * x.legal_move_count() for x in s], [0] * len(s)), tactics=True
    )
    assert set(result.moves) == {(38, 40), (39, 40), (44, 40), (45, 40)}
