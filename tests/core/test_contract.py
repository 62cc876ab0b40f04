"""What every game must do."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import EVERY_VARIANT, random_positions, variant

import hexzero
from hexzero.games import traits

every_variant = pytest.mark.parametrize("key", EVERY_VARIANT)


@every_variant
def test_states_are_consistent(key):
    keys = {}
    for seed in range(5):
        for state in random_positions(variant(key), seed):
            moves, stones = state.legal_moves(), state.stones()
            assert len(set(moves)) == len(moves) == state.legal_move_count()
            assert not set(moves) & set(stones)
            assert state.is_terminal == (not moves) == (state.to_move is None)
            assert state.winner is None or state.is_terminal
            assert {stones[cell] for cell in state.winning_stones()} >= {state.winner} - {None}
            assert keys.setdefault(state.key, (stones, state.to_move)) == (stones, state.to_move)
            for twin in (pickle.loads(pickle.dumps(state)), copy.deepcopy(state)):
                assert (twin.stones(), twin.legal_moves()) == (stones, moves)
                assert (twin.to_move, twin.winner) == (state.to_move, state.winner)


@every_variant
def test_copies_are_independent_and_illegal_moves_change_nothing(key):
    *_, before, last = random_positions(variant(key), 0)
    stones, twin = before.stones(), before.copy()
    twin.play(twin.legal_moves()[0])
    with pytest.raises(ValueError, match="occupied"):
        before.play(next(iter(stones)))
    with pytest.raises(ValueError, match="game is over"):
        last.play(before.legal_moves()[0])
    assert before.stones() == stones != twin.stones()


@pytest.mark.parametrize(
    ("key", "encoder"), [(key, e) for key in EVERY_VARIANT for e in traits(variant(key)).encoders]
)
def test_graphs_are_well_formed(key, encoder):
    features, _, symmetries = variant(key).encoder_format(encoder)
    for index, state in enumerate(random_positions(variant(key), 1)):
        graph = state.encode(encoder, index % symmetries)
        links = graph["neighbors"]
        assert graph["x"].shape == (len(links), features) and np.isfinite(graph["x"]).all()
        nodes, directions = np.nonzero(links >= 0)
        assert (links[links[nodes, directions], (directions + 3) % 6] == nodes).all()
        assert set(graph["moves"]) <= set(state.legal_moves())
        assert len(set(graph["move_nodes"])) == len(graph["moves"])
        assert bool(graph["moves"]) != state.is_terminal


@every_variant
@pytest.mark.parametrize("bot", ["random", "heuristic"])
def test_bots_finish_games_and_follow_their_seed(key, bot):
    def game(seed):
        state, player, moves = variant(key), hexzero.load_player(bot, seed=seed), []
        while not state.is_terminal:
            moves.append(player.choose(state))
            state.play(moves[-1])
        with pytest.raises(ValueError, match="over"):
            player.choose(state)
        return tuple(moves)

    assert game(0) == game(0)
    assert len({game(seed) for seed in range(6)}) > 1


junk = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=6)
    | st.binary(max_size=2),
    lambda items: st.tuples(items, items) | st.lists(items, max_size=3),
    max_leaves=3,
)


@given(st.sampled_from(list(EVERY_VARIANT)), junk)
def test_any_object_is_a_legal_move_or_a_value_error(key, move):
    state = variant(key)
    before = state.key
    try:
        state.play(move)
    except ValueError:
        assert state.key == before
    else:
        assert variant(key).canonical(move) in variant(key).legal_moves()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("go", {}, "unknown game"),
        ("hex", {"size": 1}, "size must be from 2 to 26"),
        ("hex", {"size": 27}, "size must be from 2 to 26"),
        ("hex", {"size": 10**30}, "size"),
        ("hex", {"size": 7.5}, "whole number"),
        ("hex", {"swap": "no"}, "true or false"),
        ("hex", {"radius": 2}, "no option 'radius'"),
        ("quadhex", {"size": 9}, "even"),
        ("quadhex", {"size": 4}, "from 6 to 26"),
        ("quadhex", {"size": 28}, "from 6 to 26"),
        ("hexo", {"win_length": 1}, "win_length"),
        ("hexo", {"placement_radius": 0}, "placement_radius"),
        ("hexo", {"max_moves": -1}, "max_moves"),
    ],
)
def test_impossible_games_are_refused_by_name(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        hexzero.new_game(name, **options)
