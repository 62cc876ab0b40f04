"""The bots against their definitions."""

import itertools
import math

import pytest
import reference as ref

import hexzero
from hexzero.players.bots import UctBot


def needed(state, player):
    board, goals = ref.board_of(state), ref.goals(state)
    owners = [ref.goal_owner(board, goal) for goal in goals]
    points = (len(goals) + 1) // 2 - owners.count(player)
    lengths = [
        ref.path_length(board, g, player) for g, o in zip(goals, owners, strict=True) if o is None
    ]
    return sum(sorted(lengths + [math.inf] * 3)[: max(points, 0)])


@pytest.mark.parametrize("name", ["hex", "quadhex"])
def test_the_shortest_path_bot(name):
    bot = hexzero.load_player("heuristic")
    for state in list(ref.random_positions(hexzero.new_game(name, size=6, swap=False), 4))[:-1]:
        me, board, moves = state.to_move, ref.board_of(state), state.legal_moves()
        assert [state.stones_needed(p) for p in (0, 1)] == [needed(state, p) for p in (0, 1)]
        theirs = state.with_stones(state.stones(), 1 - me)
        wins, blocks = (
            [m for m in moves if ref.played(s, [m]).is_terminal] for s in (state, theirs)
        )
        ranks = {}
        for move in blocks or moves:
            after, (x, y) = ref.played(state, [move]), ref.xy(move)
            touching = me in map(board.get, ref.around((x, y)))
            lead = needed(after, 1 - me) - needed(after, me)
            ranks[move] = lead, -ref.distance((2 * x, 2 * y), (5, 5)), touching
        assert bot.choose(state) in (wins or [m for m in ranks if ranks[m] == max(ranks.values())])


def test_the_shortest_path_bot_swaps_central_openings():
    bot, start = hexzero.load_player("heuristic"), hexzero.new_game("hex", size=7, swap=True)
    swapped = {
        move for move in start.legal_moves() if bot.choose(ref.played(start, [move])) == "swap"
    }
    assert swapped == {column + row for column in "cde" for row in "345"}


def test_the_window_bot():
    bot, kinds = hexzero.load_player("heuristic"), set()
    start = hexzero.new_game("hexo", win_length=5, placement_radius=2, max_moves=90)
    for state in list(ref.random_positions(start, 1))[:-5]:
        me, board, left, move = state.to_move, state.stones(), state.stones_left, bot.choose(state)
        if own := ref.threats(board, me, 5, left):
            kinds.add("finish")
            assert any(move in gaps for gaps in own)
            continue
        theirs = ref.threats(board, 1 - me, 5)
        turns = itertools.combinations_with_replacement(set().union(*theirs), left)
        blocks = {
            cell for turn in turns if all(gaps & set(turn) for gaps in theirs) for cell in turn
        }
        kinds.add("block" if blocks else "build")

        def worth(cell, board=board, me=me):
            held = ([board[c] for c in w if c in board] for w in ref.windows_through(cell, 5))
            return sum(
                [1, 4, 16, 40][len(h) - 1] * (9 + (h[0] == me)) for h in held if len(set(h)) == 1
            )

        options = blocks or state.legal_moves()
        assert move in options and worth(move) == max(map(worth, options))
    assert kinds == {"finish", "block", "build"}


@pytest.mark.parametrize("threads", [1, 3])
def test_uct_finds_a_winning_opening_and_counts_its_playouts(threads):
    start = hexzero.new_game("hex", size=4)
    result = UctBot(30_000, threads=threads, seed=1).search(start)
    assert result.move in ("d1", "c2", "b3", "a4")  # the only winners, by MoHex's solver
    assert sum(result.visits) == 30_000 and result.moves == start.legal_moves()
    assert result == UctBot(30_000, threads=threads, seed=1).search(start)


def test_uct_tries_moves_that_shorten_its_path_first():
    for seed in range(8):
        for state in list(ref.random_positions(hexzero.new_game("hex", size=5), seed))[4:-1:3]:
            me, before = state.to_move, needed(state, state.to_move)
            shorter = [
                m for m in state.legal_moves() if needed(ref.played(state, [m]), me) < before
            ]
            result = UctBot(len(shorter)).search(state)
            assert [m for m, n in zip(result.moves, result.visits, strict=True) if n] == shorter


def test_uct_playouts_are_fair_fills():
    """The first playout of a search fills the board at random after a1."""
    start = hexzero.new_game("hex", size=3)
    rest = [ref.xy(move) for move in start.legal_moves()[1:]]
    boards = [dict.fromkeys([(0, 0), *own], 0) for own in itertools.combinations(rest, 4)]
    exact = sum(ref.goal_owner(board, (0, 0, 3)) == 0 for board in boards) / len(boards)
    bot = UctBot(1)
    assert sum(bot.search(start).value > 0 for _ in range(6000)) / 6000 == pytest.approx(
        exact, abs=0.02
    )


@pytest.mark.parametrize("size", [6, 12, 26])
def test_uct_plays_quadrant_hex_on_a_clock(size):
    state = ref.played(hexzero.new_game("quadhex", size=size), "c3")
    assert hexzero.load_player("uct:0.02s").choose(state) in state.legal_moves()


@pytest.mark.parametrize(
    "spec", ["uct", "uct:", "uct:0", "uct:-5", "uct:0s", "uct:nans", "uct:1e99", "uct:99999999999"]
)
def test_bad_uct_limits_are_refused(spec):
    with pytest.raises(ValueError, match="playouts"):
        hexzero.load_player(spec)


def test_uct_refuses_hexo():
    with pytest.raises(ValueError, match="not hexo"):
        hexzero.load_player("uct:10", game="hexo")
