"""Auxiliary targets and their losses, against what happened in the game."""

import math

import pytest
import reference as ref
import torch
from torch.nn import functional

from hexzero import _core
from hexzero.config.base import parse
from hexzero.extend import ChoiceLoss, SignLoss
from hexzero.learning.losses import calibration_error
from hexzero.learning.samples import Sampler
from hexzero.nn.spec import NetworkSpec


def one_game(key, encoder):
    start = ref.variant(key)
    spec = parse(NetworkSpec, {"game": {"name": start.game}, "encoder": encoder, "model": {}})
    games = (ref.random_game(start, seed) for seed in range(100))
    moves = next(moves for moves in games if ref.played(start, moves).winner is not None)
    states = [ref.played(start, moves[:ply]) for ply in range(len(moves) + 1)]
    replay = _core.Replay(start, encoder)
    replay.add(_core.taught_game(start, moves, states[-1].winner))
    return spec, replay, moves, states


@pytest.mark.parametrize(
    ("key", "encoder"),
    [("hex", "plain"), ("hex", "tactical"), ("hexo", "tactical"), ("hexo", "axes")],
)
def test_targets_tell_what_followed(key, encoder):
    spec, replay, moves, states = one_game(key, encoder)
    sampler, last = Sampler(spec, spec.batch.targets), states[-1]
    for ply, state in enumerate(states[:-1]):
        targets, graph = sampler.select(replay, ply, 1).targets, state.encode(encoder)
        nodes = dict(zip(graph["moves"], graph["move_nodes"], strict=True))
        sign = {state.to_move: 1, 1 - state.to_move: -1, None: 0}
        assert targets.policy.nonzero().tolist() == [[nodes[moves[ply]]]]
        assert targets.value.item() == targets.auxiliary["outcome"].item() == sign[last.winner]
        ownership, reply = targets.auxiliary["ownership"], targets.auxiliary["reply"]
        assert {m: ownership[n].item() for m, n in nodes.items()} == {
            m: sign[last.stones().get(m)] for m in nodes
        }
        assert (ownership.isnan() == ~targets.legal).all()
        later = zip(moves[ply:], states[ply:], strict=False)
        answer = next((move for move, s in later if s.to_move != state.to_move), None)
        assert (reply == 1).nonzero().tolist() == ([[nodes[answer]]] if answer in nodes else [])
        if key == "hex":
            nodes |= dict(zip(state.stones(), graph["stone_nodes"], strict=True))
            own = {cell for cell, player in ref.board_of(last).items() if player == last.winner}
            chain = ref.flood({ref.xy(moves[-1])}, own)
            assert {m: targets.auxiliary["winning_path"][n].item() for m, n in nodes.items()} == {
                m: sign[last.winner] * (ref.xy(m) in chain) for m in nodes
            }


def test_head_losses_are_means_over_graphs_of_what_is_known():
    spec, replay, moves, _ = one_game("hexo", "tactical")
    samples = Sampler(spec, ["ownership", "reply"]).select(replay, 0, len(moves))
    batch, targets = samples.batch, samples.targets
    scores = torch.randn(len(batch.x), generator=torch.Generator().manual_seed(0))
    signs = choices = 0
    for first, end in zip(batch.node_ptr[:-1], batch.node_ptr[1:], strict=True):
        legal = first + targets.legal[first:end].nonzero().flatten()
        chances = ((1 + t[legal]) / 2 for t in (scores.tanh(), targets.auxiliary["ownership"]))
        signs += functional.binary_cross_entropy(*chances)
        if not (reply := targets.auxiliary["reply"][legal]).isnan().any():
            choices += functional.cross_entropy(scores[legal], reply)
    for kind, target, total in [(SignLoss, "ownership", signs), (ChoiceLoss, "reply", choices)]:
        loss = kind(spec.batch, "mine", target, weight=0.5)
        torch.testing.assert_close(loss({"mine": scores}, batch, targets), total / len(moves) / 2)
        with pytest.raises(ValueError, match="needs an output 'mine' with a number for each node"):
            loss({}, batch, targets)


def test_calibration_error_is_the_gap_between_claims_and_results():
    claims = torch.tensor([0.5] * 4 + [-0.9] * 4)  # chances of 0.75 and 0.05
    results = torch.tensor([1.0, 1, 1, -1, 1, 1, -1, -1])
    assert math.isclose(calibration_error(claims, results), (0 + 0.45) / 2, abs_tol=1e-6)
