"""A game's traits tell the truth, and its states survive pickling."""

import copy
import pickle
import random

import numpy as np
import pytest
import reference as ref

import hexzero
from hexzero.drawing import scene_of
from hexzero.games import GAMES, live_game, traits
from hexzero.games.moves import parse_move
from hexzero.recipes.composing import compose

every_variant = pytest.mark.parametrize("key", ref.EVERY_VARIANT)


def random_game(start, seed):
    rng, state, moves = random.Random(seed), start.copy(), []
    while not state.is_terminal:
        legal = state.legal_moves()
        moves.append(legal[-1] if rng.random() < 0.3 else rng.choice(legal))
        state.play(moves[-1])
    return moves, state


def offers(call):
    try:
        call()
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("name", GAMES)
def test_traits_agree_with_the_core(name):
    state = hexzero.new_game(name)
    game = traits(state)
    assert GAMES[name].title in game.description
    assert state.is_legal(parse_move(state, game.example_move))
    assert game.stones_a_turn == state.stones_left
    assert game.swap == state.options.get("swap")
    assert (game.board and game.board.size) == state.options.get("size")
    assert state.options == GAMES[name].defaults and "plain" in game.encoders
    assert game.solver == offers(lambda: hexzero.solve(state, 1))
    assert game.playouts == offers(lambda: hexzero.load_player("uct:1").choose(state))
    assert bool(game.board and game.board.edges) == offers(state.goal_owners)
    assert set(scene_of(state, 64).cells) == {*state.legal_moves(), *state.stones()}


@every_variant
def test_symmetries_map_games_to_games(key):
    start = ref.variant(key)
    symmetries = traits(start).symmetries
    assert len(symmetries) == start.encoder_format("plain")[2]
    for seed in range(5):
        moves, end = random_game(start, seed)
        images = [tuple(map(symmetry, moves)) for symmetry in symmetries]
        assert images[0] == tuple(moves) and len(set(images)) == len(images)
        for image in images:
            mapped = ref.played(start, image)
            assert (mapped.is_terminal, mapped.winner) == (True, end.winner)


@every_variant
def test_a_game_survives_its_notation(key, tmp_path):
    start = ref.variant(key)
    moves, end = random_game(start, 0)
    hexzero.write_record(hexzero.Record(start, moves), tmp_path / "game")
    read = hexzero.read_record(tmp_path / "game")
    assert read.moves == moves and live_game(read.start).key == live_game(start).key
    assert (read.final().is_terminal, read.winner()) == (True, end.winner)


@pytest.mark.parametrize("name", GAMES)
def test_a_game_has_a_recipe(name):
    assert compose([f"game={name}"]).game.start().key == hexzero.new_game(name).key


def test_regions_are_in_the_order_of_the_goals():
    start = hexzero.new_game("quadhex", size=6)
    for index, cells in enumerate(traits(start).board.regions):
        owners = start.with_stones(dict.fromkeys(cells, 1), 0).goal_owners()
        assert owners[1:] == [1 if i == index else None for i in range(4)]


def test_a_live_game_has_no_move_limit():
    assert live_game(ref.variant("hexo"), 500).options == {
        "win_length": 4,
        "placement_radius": 2,
        "max_moves": 500,
    }
    assert live_game(ref.variant("hex-swap")).key == ref.variant("hex-swap").key


def everything(state):
    seen = [state.key, state.game, state.options, state.to_move, state.winner, state.stones_left]
    seen += [list(state.stones().items()), state.legal_moves(), state.winning_stones()]
    if not state.is_terminal:
        seen += [
            np.asarray(part).tolist() for part in state.encode(traits(state).encoders[-1]).values()
        ]
    return seen


@every_variant
def test_every_state_survives_pickling_and_copying(key):
    start = ref.variant(key)
    for seed in range(8):
        moves, end = random_game(start, seed)
        states = [ref.played(start, moves[:n]) for n in (0, 1, 2, 3, len(moves) - 1, len(moves))]
        states += [s.with_stones(s.stones(), side) for s in (states[1], end) for side in (0, 1)]
        for state in states:
            twins = [pickle.loads(pickle.dumps(state, protocol)) for protocol in (0, 5)]
            for twin in (*twins, copy.copy(state), copy.deepcopy(state), state.copy()):
                assert everything(twin) == everything(state)


def test_a_state_that_release_0_2_pickled_loads():
    stored = (
        b"chexzero.games\n_restore\np0\n(Vhex\np1\n(dp2\nVsize\np3\nI3\nsVswap\n"
        b"p4\nI00\ns(dp5\nVb2\np6\nI0\nsI1\nI1\ntp7\nRp8\n."
    )
    assert pickle.loads(stored).key == ref.played(hexzero.new_game("hex", size=3), "b2").key
