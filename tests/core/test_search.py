"""The search against mctx's results, and its proofs against minimax."""

import math

import numpy as np
import pytest
import reference as ref
from core.stand_ins import flat, hashed

import hexzero
from hexzero import _core
from hexzero.games.moves import move_text


@pytest.mark.parametrize("cache_size", [0, 64])
@pytest.mark.usefixtures("kernels")
def test_reproduces_mctx(cache_size):
    cases = ref.cases("gumbel_searches.jsonl")
    assert len(cases) == 40
    for case in cases:
        moves = [
            m if not isinstance(m, str) or "," not in m else tuple(map(int, m.split(",")))
            for m in case["moves"]
        ]
        state = ref.played(hexzero.new_game(case["game"], **case["options"]), moves)
        [result] = hexzero.search(
            [state], hashed, case["simulations"], case["considered"], cache=cache_size
        )
        names = [move_text(move) for move in result.moves]
        assert move_text(result.move) == case["move"]
        assert {n: v for n, v in zip(names, result.visits, strict=True) if v} == case["visits"]
        assert dict(zip(names, result.policy, strict=True)) == pytest.approx(
            case["policy"], abs=1e-4
        )


@pytest.mark.parametrize(
    ("considered", "simulations", "widths"),
    [
        (3, 7, [3, 2, 2]),
        (16, 32, [16, 8, 4, 4]),
        (8, 32, [8, 4, 4] + [2] * 8),
        (16, 128, [16] * 2 + [8] * 4 + [4] * 8 + [2] * 16),
        (5, 20, [5] + [2] * 7 + [1]),
        (1, 4, [1] * 4),
    ],
)
def test_halving_schedule(considered, simulations, widths):
    expected = [count for count, width in enumerate(widths) for _ in range(width)]
    assert _core.halving_schedule(considered, simulations) == expected


def test_a_batch_gives_what_single_searches_give():
    states = list(ref.random_positions(ref.variant("hexo"), 0))[:6]
    singles = [hexzero.search([state], hashed)[0] for state in states]
    batch = hexzero.search(states, hashed)
    assert [(r.move, r.visits, r.policy) for r in batch] == [
        (r.move, r.visits, r.policy) for r in singles
    ]


def test_a_win_with_two_stones_is_a_win_at_both():
    start = hexzero.new_game("hexo", win_length=3, placement_radius=1)
    state = start.with_stones({(0, 0): 0}, 0)
    [first] = hexzero.search([state], flat, 600)
    assert first.value > 0.5
    state.play(first.move)
    [second] = hexzero.search([state], flat, 64)
    assert second.value == 1 and ref.played(state, [second.move]).winner == 0


def test_noise_samples_from_the_prior():
    prior = np.array([0.5, 0.3, 0.15, 0.05])
    states = [hexzero.new_game("hex", size=2)] * 4000
    results = hexzero.search(
        states, lambda s: ([np.log(prior)] * len(s), [0] * len(s)), 0, noise=1.0
    )
    shares = [sum(r.move == move for r in results) / 4000 for move in states[0].legal_moves()]
    assert shares == pytest.approx(prior, abs=0.025)


def test_equal_values_leave_the_prior_unchanged():
    """In single precision, rounding would be stretched into a preference."""

    def hopeless(states):
        return hashed(states)[0], [-1.0 if s.to_move == 0 else 1.0 for s in states]

    for move in ["a1", "c3", "f2", "g7"]:
        [result] = hexzero.search(
            [ref.played(hexzero.new_game("hex", size=7), [move, "d4"])], hopeless
        )
        assert result.policy == pytest.approx(result.prior, abs=1e-5)


@pytest.mark.parametrize(
    "options", [{}, {"tactics": True}, {"parallel": 8, "tactics": True, "cache": 32}]
)
@pytest.mark.parametrize("scale", [1, 1e4, -math.inf])
def test_targets_are_finite_and_visits_add_up(options, scale):
    def extreme(states):
        logits, values = hashed(states)
        return [[scale * (x > 0) if x > 0 else x for x in row] for row in logits], values

    for key in ("hex", "quadhex", "hexo"):
        states = list(ref.random_positions(ref.variant(key), 3))[-9:-1]
        for state, result in zip(
            states, hexzero.search(states, extreme, 20, 4, 1.0, **options), strict=True
        ):
            assert sum(result.policy) == pytest.approx(1, abs=1e-4)
            assert result.move in state.legal_moves() and -1 <= result.value <= 1
            assert sum(result.visits) == result.simulations
            assert result.simulations == 20 or result.proven


@pytest.mark.parametrize(
    "options", [{}, {"parallel": 4, "transpositions": True}, {"algorithm": "puct"}]
)
def test_proofs_agree_with_minimax(options):
    known = {}

    def wins(state):
        if state.key not in known:
            children = (ref.played(state, [move]) for move in state.legal_moves())
            known[state.key] = any(child.is_terminal or not wins(child) for child in children)
        return known[state.key]

    states = [
        state
        for start in (hexzero.new_game("hex", size=4), hexzero.new_game("quadhex", size=6))
        for seed in range(25)
        for state in ref.random_positions(start, seed)
        if 0 < state.legal_move_count() <= 8
    ]
    proven = 0
    for state in states:
        [result] = hexzero.search([state], flat, 2000, tactics=True, **options)
        if result.proven:
            proven += 1
            assert (result.proven == "win") == wins(state)
            after = ref.played(state, [result.move])
            assert result.proven == "loss" or after.is_terminal or not wins(after)
    assert proven > 0.9 * len(states) > 100


def test_the_cache_saves_evaluations_of_transposed_turns():
    def evaluations(size):
        seen = []
        hexzero.search([ref.variant("hexo")], lambda s: seen.extend(s) or flat(s), 200, cache=size)
        return len(seen)

    assert evaluations(4096) < evaluations(0)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x, v: (x, [math.nan]), "value that is NaN"),
        (lambda x, v: ([[math.nan, *x[0][1:]]], v), "logit that is NaN"),
        (lambda x, v: ([[math.inf, *x[0][1:]]], v), "logit that is NaN or infinite"),
        (lambda x, v: ([x[0][1:]], v), "wrong length of logits: 24, not 25"),
        (lambda x, v: (x * 2, v), "wrong length of logits"),
        (lambda x, v: (x, []), "wrong length of values"),
        (lambda x, v: ([["a"] * 25], v), "not numbers"),
        (lambda x, v: None, r"must return \(logits, values\)"),
    ],
)
def test_a_bad_evaluation_is_named(spoil, cause):
    with pytest.raises(ValueError, match=cause):
        hexzero.search([ref.variant("hex")], lambda states: spoil(*flat(states)))


def test_bad_arguments_are_named():
    *_, over = ref.random_positions(ref.variant("hex"), 0)
    start = [ref.variant("hex")]
    for states, options, cause in [
        ([over], {}, "over"),
        ([*start, ref.variant("hexo")], {}, "different games"),
        (start[0], {}, "list of states"),
        (start, {"simulations": -1}, "simulations"),
        (start, {"considered": 0}, "considered"),
        (start, {"noise": math.nan}, "noise"),
        (start, {"depth": 3}, "depth"),
        (start, {"cache": 1.5}, "cache"),
        (start, {"algorithm": "uct"}, "gumbel or puct"),
    ]:
        with pytest.raises(ValueError, match=cause):
            hexzero.search(states, flat, **options)


@pytest.mark.parametrize("q_floor", [1e-8, 0.5, 4.0])
def test_q_floor_limits_how_far_values_are_stretched(q_floor):
    state = hexzero.new_game("hex", size=3)
    [result] = hexzero.search([state], hashed, 4, 4, q_floor=q_floor)
    prior, q = np.array(result.prior), np.array(result.q)
    seen = ~np.isnan(q)
    mixed = (hashed([state])[1][0] + 4 * np.average(q[seen], weights=prior[seen])) / 5
    q[~seen] = mixed
    weights = prior * np.exp(51 * 0.1 * q / max(np.ptp(q), q_floor))
    assert result.policy == pytest.approx(weights / weights.sum(), abs=1e-5)


@pytest.mark.parametrize("tactics", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"noise": 5.0, "parallel": 4}, {"algorithm": "puct", "dirichlet_weight": 0.9}],
)
def test_a_masked_move_is_never_played_however_good(options, tactics):
    """It is the best move at every depth, and in the second position it wins at once."""
    allowed = {"a1", "b1", "a2", "c3", "d3", "c4", "d4"}

    def masking(states):
        assert not any(set(s.stones()) - set(start.stones()) - allowed for s in states)
        rows = [[0 if m in allowed else -math.inf for m in s.legal_moves()] for s in states]
        return rows, [0.9 if s.to_move else -0.9 for s in states]

    empty = hexzero.new_game("hex", size=5)
    for start in (empty, empty.with_stones(dict.fromkeys(["e1", "e2", "e3", "e4"], 0), 0)):
        [result] = hexzero.search([start], masking, 24, tactics=tactics, **options)
        used = zip(result.moves, result.visits, result.policy, strict=True)
        assert {move for move, visits, share in used if visits or share} <= allowed
        assert result.move in allowed and sum(result.visits) == result.simulations > 0


def test_masking_every_move_masks_none():
    [result] = hexzero.search(
        [hexzero.new_game("hex", size=3)],
        lambda states: ([[-math.inf] * s.legal_move_count() for s in states], [0] * len(states)),
        9,
    )
    assert result.visits == [1] * 9


def test_the_variation_follows_the_search():
    state = hexzero.new_game("hex", size=3)
    [result] = hexzero.search([state], flat, 3000, tactics=True)
    assert result.proven == "win" and result.pv[0] == result.move and len(result.pv) >= 3
    for length in range(1, len(result.pv)):
        [later] = hexzero.search([ref.played(state, result.pv[:length])], flat, 3000, tactics=True)
        assert later.proven == ("loss" if length % 2 else "win")
