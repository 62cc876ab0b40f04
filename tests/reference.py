"""Slow, obvious versions of the rules, and small helpers. Nothing here calls the core's logic."""

import itertools
import json
import math
import random
from functools import cache
from pathlib import Path

import hexzero
from hexzero.games import GAMES

DATA = Path(__file__).parent / "data"
DIRECTIONS = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]

VARIANTS = {
    "hex": ("hex", {"size": 5}),
    "hex-swap": ("hex", {"size": 4, "swap": True}),
    "hex-wide": ("hex", {"size": 13}),
    "quadhex": ("quadhex", {"size": 6}),
    "hexo": ("hexo", {"win_length": 4, "placement_radius": 2, "max_moves": 30}),
    "hexo-full": ("hexo", {"max_moves": 40}),
}
# For the tests of what every game must do. One that has no variant above plays its defaults.
EVERY_VARIANT = {name: (name, {}) for name in GAMES} | VARIANTS


def variant(key):
    name, options = EVERY_VARIANT[key]
    return hexzero.new_game(name, **options)


def cases(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def played(state, moves):
    state = state.copy()
    for move in moves.split() if isinstance(moves, str) else moves:
        state.play(move)
    return state


def random_positions(start, seed, near=False):
    """Every position of one random game, the last included."""
    rng, state = random.Random(seed), start.copy()
    yield state.copy()
    while not state.is_terminal:
        state.play(rng.choice(state.encode("tactical")["moves"] if near else state.legal_moves()))
        yield state.copy()


def random_game(start, seed, limit=1000):
    """The moves of a game that keeps near the stones."""
    rng, state, moves = random.Random(seed), start.copy(), []
    while not state.is_terminal and len(moves) < limit:
        moves.append(rng.choice(state.encode("tactical")["moves"]))
        state.play(moves[-1])
    return moves


def xy(cell):
    return (ord(cell[0]) - 97, int(cell[1:]) - 1) if isinstance(cell, str) else cell


def name(x, y):
    return f"{chr(97 + x)}{y + 1}"


@cache
def around(cell):
    return [(cell[0] + dq, cell[1] + dr) for dq, dr in DIRECTIONS]


def distance(a, b):
    dq, dr = a[0] - b[0], a[1] - b[1]
    return max(abs(dq), abs(dr), abs(dq + dr))


def goals(state):
    """Each as (left, top, side)."""
    n = state.options["size"]
    h = n // 2
    return [(0, 0, n)] + [(x, y, h) for y in (0, h) for x in (0, h)] * (state.game == "quadhex")


@cache
def goal_cells(goal):
    left, top, side = goal
    return {(left + x, top + y) for x in range(side) for y in range(side)}


@cache
def edge(goal, player, far):
    along = goal[1 - player] + far * (goal[2] - 1)
    return {cell for cell in goal_cells(goal) if cell[1 - player] == along}


def flood(seeds, through):
    seen = seeds & through
    stack = list(seen)
    while stack:
        fresh = (set(around(stack.pop())) & through) - seen
        seen |= fresh
        stack += fresh
    return seen


def goal_owner(board, goal):
    for player in (0, 1):
        own = {cell for cell in goal_cells(goal) if board.get(cell) == player}
        if flood(edge(goal, player, 0), own) & edge(goal, player, 1):
            return player
    return None


def steps_from_edge(board, goal, player, far):
    """The stones needed between each cell and an edge, by relaxing until nothing changes."""
    cells = [cell for cell in goal_cells(goal) if board.get(cell) != 1 - player]
    start = edge(goal, player, far)
    steps = {cell: 0 if cell in start else math.inf for cell in cells}
    while True:
        before = dict(steps)
        for cell in cells:
            for other in around(cell):
                if other in steps:
                    steps[cell] = min(steps[cell], steps[other] + (other not in board))
        if steps == before:
            return steps


def path_length(board, goal, player):
    steps = steps_from_edge(board, goal, player, 0)
    ends = [steps[c] + (c not in board) for c in edge(goal, player, 1) if c in steps]
    return min(ends, default=math.inf)


def board_of(state):
    return {xy(cell): player for cell, player in state.stones().items()}


def windows_through(cell, length):
    for (dq, dr), back in itertools.product(DIRECTIONS[:3], range(length)):
        yield tuple((cell[0] + (i - back) * dq, cell[1] + (i - back) * dr) for i in range(length))


def threats(board, player, length, need=2):
    """The empty cells of each window that `player` can finish with `need` stones."""
    found = {w for c, p in board.items() if p == player for w in windows_through(c, length)}
    gaps = [{c for c in w if c not in board} for w in found if 1 - player not in map(board.get, w)]
    return [gap for gap in gaps if len(gap) <= need]
