"""The AlphaZero baseline against a slow, obvious version of it."""

import math
from collections import Counter

import numpy as np
import pytest
import reference as ref
from core.stand_ins import hashed

import hexzero
from hexzero import _core
from hexzero.config.search import SearchConfig


class Node:
    def __init__(self, state, parent_mover=None):
        self.state, self.children, self.visits = state, {}, 1
        self.mover = parent_mover if state.is_terminal else state.to_move
        if state.is_terminal:
            self.value = self.total = float(state.winner is not None)
        else:
            [logits], [self.total] = hashed([state])
            self.prior = np.exp(logits) / np.exp(logits).sum()

    def from_here(self, child, value):
        return value if child.mover == self.mover else -value

    def score(self, action):
        child = self.children.get(action)
        q = self.from_here(child, child.total / child.visits) if child else 0
        c = 1.25 + math.log((1 + self.visits + 19652) / 19652)
        return q + c * self.prior[action] * self.visits**0.5 / (1 + (child.visits if child else 0))

    def simulate(self):
        if self.state.is_terminal:
            value = self.value
        elif (action := max(range(len(self.prior)), key=self.score)) in self.children:
            value = self.from_here(self.children[action], self.children[action].simulate())
        else:
            after = ref.played(self.state, [self.state.legal_moves()[action]])
            child = self.children[action] = Node(after, self.mover)
            value = self.from_here(child, child.total)
        self.visits += 1
        self.total += value
        return value


@pytest.mark.parametrize(
    "start",
    [hexzero.new_game("hex", size=4), hexzero.new_game("hexo", win_length=4, placement_radius=1)],
)
def test_visits_are_the_references(start):
    for state in list(ref.random_positions(start, 1))[:-1][:14:3]:
        root = Node(state)
        for _ in range(60):
            root.simulate()
        [result] = hexzero.search([state], hashed, 60, algorithm="puct")
        assert {a: n for a, n in enumerate(result.visits) if n} == {
            a: child.visits for a, child in root.children.items()
        }
        assert result.policy == pytest.approx([n / 60 for n in result.visits], abs=1e-6)
        assert result.visits[result.moves.index(result.move)] == max(result.visits)


PRIOR = np.array([0.5, 0.3, 0.15, 0.05])


def choices(simulations, **options):
    def fixed(states):
        return [np.log(PRIOR[: s.legal_move_count()]) for s in states], [0] * len(states)

    states = [hexzero.new_game("hex", size=2)] * 3000
    results = hexzero.search(states, fixed, simulations, algorithm="puct", **options)
    counts = Counter(result.move for result in results)
    return [counts[move] / 3000 for move in results[0].moves], results[0]


@pytest.mark.parametrize("alpha", [0.1, 3.0])
def test_root_noise_is_dirichlet(alpha):
    noise = np.random.default_rng(0).dirichlet([alpha] * 4, 100_000)
    expected = np.bincount((0.4 * PRIOR + 0.6 * noise).argmax(1)) / 100_000
    shares, result = choices(1, dirichlet_alpha=alpha, dirichlet_weight=0.6)
    assert shares == pytest.approx(expected, abs=0.03)
    assert result.prior == pytest.approx(PRIOR, abs=1e-5)


def test_early_moves_are_drawn_by_temperature():
    shares, result = choices(4, temperature=0.5)
    weights = np.square(result.visits)
    assert shares == pytest.approx(weights / weights.sum(), abs=0.03) and max(shares) < 0.9
    assert max(choices(4, temperature=0.5, temperature_moves=0)[0]) == 1


def test_every_setting_is_a_config_key_and_is_documented():
    declared = set(_core.describe_search_settings())
    assert set(SearchConfig.model_fields) == {*declared, "simulations"}
    manual = (ref.DATA.parents[1] / "docs" / "search.md").read_text()
    assert not [name for name in declared if f"`{name}`" not in manual]
