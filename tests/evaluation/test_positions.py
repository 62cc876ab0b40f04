"""Scores on labelled and on solved positions."""

import json
from pathlib import Path

import numpy as np
import pytest
import reference as ref
import torch
from conftest import report, written

import hexzero
from hexzero.evaluation import solved
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.network import Network
from hexzero.players.network import NetworkPlayer
from hexzero.training.curves import read_curves

SOLVED = Path(solved.__file__).with_name("data") / "hex_solved_7.jsonl"

pytestmark = pytest.mark.usefixtures("elsewhere")


def raw(network, state):
    """The network's first choice and its value, with no player or search between."""
    with torch.no_grad():
        logits, score = network(GraphBatch.from_states([state], network.spec.encoder))
    graph = state.encode(network.spec.encoder)
    return graph["moves"][logits[graph["move_nodes"]].argmax()], score.tanh().item()


def test_figures_on_positions_agree_with_the_network_itself(cli):
    network, rng = hexzero.load_player("pretrained:0.1").network, np.random.default_rng(0)
    lines, rows = [], {5: [], 7: []}
    for number in range(40):
        state = hexzero.new_game(size=(size := (5, 7)[number % 2]))
        moves = rng.permutation(state.legal_moves())[: rng.integers(1, 7)].tolist()
        state = ref.played(state, moves)
        choice, value = raw(network, state)
        best = [move for move in state.legal_moves() if rng.random() < 0.5]
        truth, side = rng.uniform(-1, 1), 1 - 2 * state.to_move
        lines.append(json.dumps({"size": size, "moves": moves, "best_moves": best, "value": truth}))
        rows[size].append((choice in best, side * value, side * truth))
    path = written("labelled.jsonl", lines)
    result = report(cli, "eval", "pretrained:0.1", "--positions", path, "--simulations", 0)
    for size, (hits, values, truths) in ((n, np.array(row).T) for n, row in rows.items()):
        assert result["sizes"][str(size)] == {
            "positions": 20,
            "best_move_share": pytest.approx(hits.mean()),
            "value_correlation": pytest.approx(np.corrcoef(values, truths)[0, 1], abs=1e-3),
            "value_error": pytest.approx(np.abs(values - truths).mean(), abs=1e-3),
        }
    assert result["search"][0]["simulations"] == 0
    Path(path).write_text("\ufeff" + "\r\n\r\n".join(lines), newline="")
    same = hexzero.evaluate_positions("pretrained:0.1", path, [7], simulations=0)
    assert same.summary()["sizes"] == {"7": result["sizes"]["7"]}


def test_a_puzzle_has_no_value_and_a_bot_gives_none(cli):
    puzzle = {"size": 3, "black": ["a1", "a2"], "white": ["b2"], "winning_moves": ["A3"]}
    lines = [puzzle | {"to_move": 0}, {"size": 4, "moves": [], "value": 1}]
    arguments = "eval", "heuristic", "--positions", written("p.jsonl", map(json.dumps, lines))
    none = {"positions": 1, "value_correlation": None, "value_error": None}
    expected = {"3": none | {"best_move_share": 1}, "4": none | {"best_move_share": None}}
    assert report(cli, *arguments)["sizes"] == expected
    assert cli(*arguments)[1].splitlines()[2].split() == ["3", "1", "1.000", "-", "-"]


def test_positions_have_no_swap_though_the_network_was_trained_with_it():
    centre = written("p.jsonl", [json.dumps({"moves": ["e5"], "value": 0})])

    def error(**options):
        scores = hexzero.evaluate_positions("pretrained", centre, game="quadhex", options=options)
        return scores.sizes[10].value_error

    assert error() == error(swap=False) != error(swap=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"moves": ["a1"', "line 2: not a JSON object"),
        ("[1]", "line 2: it should be a JSON object"),
        ('{"size": 5, "moves": ["a1", "a1"], "value": 0}', "line 2: illegal move"),
        ('{"size": 5, "moves": [5], "value": 0}', "line 2: "),
        ('{"size": 5, "moves": "a1", "value": 0}', "moves must be a list"),
        ('{"size": "5", "moves": [], "value": 0}', "size must be a whole number"),
        ('{"size": 5, "moves": ["a1"], "best_moves": ["a1"]}', "a1 is not legal"),
        ('{"size": 5, "moves": [], "value": 55}', "value must be a number from -1 to 1"),
        ('{"size": 5, "moves": [], "value": NaN}', "value must be a number"),
        ('{"size": 5, "black": ["a1"], "value": 0}', "to_move must be 0 or 1"),
        ('{"black": ["a1"], "white": ["a1"], "to_move": 0}', "both black and white"),
        ('{"size": 2, "moves": ["a1", "b1", "a2"], "value": 0}', "the game is over"),
        ('{"size": 5, "moves": []}', "has no position with best_moves"),
    ],
)
def test_a_bad_position_is_named(cli, line, cause):
    assert cause in cli("eval", "random", "--positions", written("p.jsonl", ["", line]))[0]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--against", "heuristic"], "takes no --against"),
        (["--games", 200], "takes no --games"),
        (["--opening-moves", 0], "takes no --opening-moves"),
        (["--size", 9], "no position of size 9"),
    ],
)
def test_positions_refuse_the_flags_of_a_match(cli, flags, cause):
    assert cause in cli("eval", "random", "--positions", SOLVED, *flags)[0]


def test_the_solved_positions_tell_a_trained_network_from_an_untrained_one():
    shipped = hexzero.load_player("pretrained", simulations=0)
    torch.manual_seed(0)
    blank = NetworkPlayer(Network(shipped.network.spec), 0)
    assert solved.solved_share(blank, 7) < 0.5 and solved.solved_share(shipped, 7) > 0.8
    for size in (5, 7):
        assert solved.solved_value_error(blank, size) > 0.9
        assert solved.solved_value_error(shipped, size) < 0.5


def test_the_solved_values_are_true_and_no_constant_fits_them():
    def wins(state):
        if state.key not in known:
            afters = (ref.played(state, [move]) for move in state.legal_moves())
            known[state.key] = any(after.is_terminal or not wins(after) for after in afters)
        return known[state.key]

    known = {}
    assert all(wins(case.state) == (case.value == 1) for case in solved.solved_values(3))
    assert [sum(case.value for case in solved.solved_values(n)) for n in (7, 9)] == [0, 0]


def test_the_curves_have_the_values_error_on_the_runs_own_size(run_dir):
    curves, player = read_curves(run_dir), hexzero.load_player(run_dir, simulations=0)
    for size in (4, 7, 9):
        step, error = curves[f"solved/value_error_{size}x{size}"][-1]
        assert (step, error) == (
            30,
            pytest.approx(solved.solved_value_error(player, size), abs=1e-4),
        )
