"""The rules against OpenSpiel, hexo-engine's games and flood fills."""

import random

import pytest
import reference as ref

import hexzero


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("size", [2, 3, 5, 8, 11, 12, 16, 17, 19, 26])
def test_hex_agrees_with_openspiel(size, swap):
    import pyspiel

    game = pyspiel.load_game("hex", {"board_size": size, "swap": swap})
    names = [ref.name(x, y) for y in range(size) for x in range(size)] + ["swap"]
    rng = random.Random(size)
    for number in range(20 if size < 16 else 4):
        theirs, ours = game.new_initial_state(), hexzero.new_game("hex", size=size, swap=swap)
        while not theirs.is_terminal():
            actions = theirs.legal_actions()
            assert ours.legal_moves() == [names[action] for action in actions]
            assert ours.to_move == theirs.current_player()
            swapping = names[actions[-1]] == "swap" and number % 2
            action = actions[-1] if swapping else rng.choice(actions)
            theirs.apply_action(action)
            ours.play(names[action])
        assert ours.winner == theirs.returns().index(1)


def test_swap_mirrors_the_stone_once():
    state = ref.played(hexzero.new_game("hex", size=5, swap=True), "C2 swap")
    assert (state.stones(), state.to_move) == ({"b3": 1}, 0)
    with pytest.raises(ValueError, match="only the reply"):
        state.play("swap")
    assert "swap" not in ref.played(state, "a1").legal_moves()
    with pytest.raises(ValueError, match="swap rule is off"):
        ref.played(hexzero.new_game("hex"), "c2 swap")


@pytest.mark.parametrize("size", range(6, 27, 2))
def test_quadrant_hex_agrees_with_a_flood_fill_at_every_move(size):
    for seed in range(6 if size <= 12 else 2 if size <= 18 else 1):
        rng, state, board = random.Random(seed), hexzero.new_game("quadhex", size=size), {}
        for ply in range(size * size + 1):
            move = "swap" if ply == 1 and seed % 2 else rng.choice(state.legal_moves())
            board = (
                {c[::-1]: 1 for c in board} if move == "swap" else {**board, ref.xy(move): ply % 2}
            )
            state.play(move)
            owners = [ref.goal_owner(board, goal) for goal in ref.goals(state)]
            winner = next((p for p in (0, 1) if owners.count(p) >= 3), None)
            assert (ref.board_of(state), state.goal_owners(), state.winner) == (
                board,
                owners,
                winner,
            )
            assert state.is_terminal == (winner is not None)
            if state.is_terminal:
                break
        assert state.is_terminal


def test_the_published_quadrant_hex_example_is_3_2_to_horz():
    vert = [f"d{r}" for r in range(1, 12)] + [f"{c}11" for c in "efghijk"] + ["k12", "k13", "k14"]
    horz = [f"{c}{r}" for r in (4, 9) for c in "hijklmn"] + [f"{c}13" for c in "abcdefg"]
    moves = [move for pair in zip(vert, horz, strict=True) for move in pair]
    state = ref.played(hexzero.new_game("quadhex", size=14), moves)
    assert (state.goal_owners(), state.winner) == ([0, 0, 1, 1, 1], 1)


def test_hexo_replays_hexo_engines_games():
    games = ref.cases("hexo_games.jsonl")
    assert len(games) == 96
    for game in games:
        keys = "win_length", "placement_radius", "max_moves"
        state = hexzero.new_game("hexo", **{key: game[key] for key in keys})
        counts, movers = [state.legal_move_count()], []
        for move in game["moves"]:
            movers.append(state.to_move + 1)
            state.play(move)
            counts.append(state.legal_move_count())
        assert (counts, movers) == (game["legal_counts"], [int(m) for m in game["movers"]])
        assert state.is_terminal
        assert (None if state.winner is None else state.winner + 1) == (game["winner"] or None)


@pytest.mark.parametrize("radius", [1, 2, 5])
def test_hexo_moves_are_the_sorted_empty_cells_in_range(radius):
    span = range(-radius, radius + 1)
    ball = [(q, r) for q in span for r in span if ref.distance((q, r), (0, 0)) <= radius]
    start = hexzero.new_game("hexo", placement_radius=radius, max_moves=80)
    for state in list(ref.random_positions(start, radius))[:-1]:
        stones = state.stones()
        cells = {(q + dq, r + dr) for q, r in stones for dq, dr in ball}
        assert state.legal_moves() == sorted(cells - set(stones))


@pytest.mark.parametrize("length", [2, 6, 16])
@pytest.mark.parametrize("step", ref.DIRECTIONS)
def test_hexo_sees_a_line_at_any_offset(step, length):
    start = hexzero.new_game("hexo", win_length=length)
    for offset in range(-40, 40):
        line = [((offset + i) * step[0] + 7, (offset + i) * step[1] - 3) for i in range(length)]
        last = line.pop(offset % length)
        state = start.with_stones(dict.fromkeys(line, 0), 0)
        assert state.winner is None
        state.play(last)
        assert state.winning_stones() == sorted([*line, last])


def test_hexo_is_unbounded_and_its_keys_do_not_collide():
    far = ref.played(
        hexzero.new_game("hexo", max_moves=5000), [(8 * i, -8 * i) for i in range(1, 5001)]
    )
    assert far.is_terminal and far.winner is None and (40_000, -40_000) in far.stones()
    start = hexzero.new_game("hexo")
    span = [*range(-70, 71), *range(-1600, 1601, 64)]
    cells = {(q, r) for q in span for r in span}
    assert len({start.with_stones({c: p}, 0).key for c in cells for p in (0, 1)}) == 2 * len(cells)


def test_hexo_names_a_move_out_of_range():
    for move in [(9, 0), (5, 4), (2**32, 0), (0, -(10**30))]:
        with pytest.raises(ValueError, match="out of range"):
            hexzero.new_game("hexo").play(move)


def test_a_line_on_the_last_placement_wins():
    start = hexzero.new_game("hexo", win_length=3, max_moves=4)
    assert ref.played(start, [(0, 3), (3, 3), (1, 0), (2, 0)]).winner == 0
