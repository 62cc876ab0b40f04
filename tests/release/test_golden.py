"""A released encoder's features never change, nor do a released network's outputs."""

import pytest
import reference as ref
from release import golden

import hexzero
from hexzero.nn.checkpoint import load_checkpoint

CASES = ref.cases("release-0.1/golden.jsonl")
GAMES = sorted({case["game"] for case in CASES})


def positions(game):
    return [(case, golden.position(case)) for case in CASES if case["game"] == game]


@pytest.mark.parametrize("encoder", ["plain", "tactical"])
@pytest.mark.parametrize("game", GAMES)
def test_encoders_give_the_released_features(game, encoder):
    for case, state in positions(game):
        assert list(state.encoder_format(encoder)) == case["formats"][encoder]
        frozen = case["digests"][encoder]
        assert golden.digests(state, encoder, len(frozen)) == frozen, state


@pytest.mark.parametrize("game", GAMES)
def test_released_networks_give_their_outputs(game):
    network, _ = load_checkpoint(golden.FROZEN / "checkpoints" / f"{game}.safetensors")
    for case, state in positions(game):
        assert golden.network_outputs(network, state) == pytest.approx(case["network"], abs=1e-3)


@pytest.mark.parametrize("game", GAMES)
def test_released_players_give_their_outputs(game, kernels):
    """Searches run at reduced precision, whose rounding depends on the processor."""
    path = golden.FROZEN / "checkpoints" / f"{game}.safetensors"
    player = hexzero.load_player(path, simulations=0, device="cpu")
    for case, state in positions(game):
        assert golden.player_outputs(player, state) == pytest.approx(case["player"], abs=0.03)
