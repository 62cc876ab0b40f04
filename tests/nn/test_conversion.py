"""From `relu` blocks to `normalised` ones."""

import numpy as np
import reference as ref
import torch
from torch.distributions import Categorical, kl_divergence

import hexzero
from hexzero.base.bundled import checkpoint_named
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.conversion import normalise
from hexzero.nn.network import Network


def released(game):
    return hexzero.load_checkpoint(checkpoint_named("pretrained:0.2", game)).network


@torch.no_grad()
def errors(source, target):
    """The policy's divergence as a share of a uniform one's, and the value's mean error."""
    variant, encoder = ref.variant(source.spec.game.name), source.spec.encoder
    states = [s for seed in (1, 2, 3) for s in list(ref.random_positions(variant, seed))[2:20:2]]
    rows = []
    for state in (state for state in states if not state.is_terminal):
        batch, moves = GraphBatch.from_states([state], encoder), state.encode(encoder)["move_nodes"]
        (old, value), (new, guess) = source(batch), target(batch)
        old, new, flat = (Categorical(logits=logits[moves]) for logits in (old, new, 0 * old))
        gap = (value.tanh() - guess.tanh()).abs().sum()
        rows.append([kl_divergence(old, new), kl_divergence(old, flat), gap])
    divergence, of_uniform, value_error = np.mean(rows, axis=0)
    return np.array([divergence / of_uniform, value_error])


def test_converted_networks_start_near_their_sources():
    torch.manual_seed(0)
    gains = []
    for game in "hex", "quadhex", "hexo":
        source = released(game)
        target = normalise(source)
        torch.testing.assert_close(source.state_dict(), released(game).state_dict())
        fitted, other = errors(source, target), Network(target.spec)
        assert (fitted < 0.6 * errors(source, other)).all(), game
        other.load_state_dict(source.state_dict(), strict=False)  # with no fit of its norms
        gains.append(errors(source, other) - fitted)
    assert (np.mean(gains, axis=0) > 0.05).all()


def test_init_from_converts_then_grows_and_says_so(cli, tmp_path, caplog):
    start = "init_from=pretrained:0.2", "model.block=normalised", "model.blocks=9"
    brief = "max_steps=0", "evaluation.final_games=0", "probe=false"
    assert cli("train", *start, *brief, f"run_dir={tmp_path}")[0] == 0
    network = hexzero.load_checkpoint(tmp_path).network
    assert (network.spec.model.block, len(network.blocks)) == ("normalised", 9)
    assert (errors(released("hex"), network) < 0.5).all()
    assert "plays worse until trained" in caplog.text


def test_there_is_no_way_back(cli, run_dir):
    status, _ = cli("train", f"init_from={run_dir}", "model.block=relu", "max_steps=0")
    assert "cannot change model.block" in status
