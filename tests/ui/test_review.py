"""Which moves of a line are mistakes."""

import types

from ui.serving import Seat, until

import hexzero
from hexzero.ui.web.review import DEEP, QUICK, Mistake, Reviewer

MOVES = ["a1", "b1", "c1", "d1", "e1"]


def reviewed(quick, deep, seconds=60):
    """The lists give the first player's value after each number of moves."""
    states, asked = [hexzero.new_game(size=5)], []
    for move in MOVES:
        states.append(states[-1].copy())
        states[-1].play(move)

    def search(network, state, simulations):
        asked.append((ply := len(state.stones()), simulations))
        value = {QUICK: quick, DEEP: deep}[simulations][ply]
        return types.SimpleNamespace(value=value * (-1) ** ply, move="e5")

    return Reviewer(search).review("", states, MOVES, seconds), asked


def test_a_deep_look_clears_a_false_alarm_and_confirms_a_mistake():
    review, asked = reviewed([0, -0.8, 0, 0, 0.3, 0.3], [0, 0, 0, 0, 0.7, 0.7])
    assert review.settled and review.mistakes == [Mistake(3, 1, 0, -0.7, "e5")]
    assert review.values == [0, 0, 0, 0, 0.7, 0.7] and len(asked) == len(set(asked))


def test_a_deep_look_finds_the_earlier_move_that_was_to_blame():
    review, _ = reviewed([0, 0, 0, 0, 0.9, 0.9], [0, 0, 0.9, 0.9, 0.9, 0.9])
    assert [mistake.ply for mistake in review.mistakes] == [1]


def test_no_search_starts_after_the_time_is_up():
    review, asked = reviewed([0] * 6, [0] * 6, seconds=-1)
    assert (review.settled, review.values, asked) == (False, [None] * 6, [])


def test_every_server_gives_a_game_the_same_review_whatever_was_looked_at(started):
    def review(seat):
        found = until(lambda: (r := seat.ask("GET", "review").json())["settled"] and r)
        values = [point["value"] for point in found["points"]]
        return values, [(m["move"], m["from"], m["to"], m["better"]) for m in found["mistakes"]]

    # A smaller board's values are all 1 or -1, whatever the seed.
    first, second = (Seat.new(started(), text="a1 a2 e5", size=9) for _ in range(2))
    second.ask("GET", "review", at=second.at("a2"))
    second.ask("GET", "analysis", at=second.at("a1"), seconds=0.02)
    values, mistakes = review(first)
    assert review(second) == (values, mistakes)
    assert mistakes[0][0] == "a1" and values[0] > 0 > values[1]
