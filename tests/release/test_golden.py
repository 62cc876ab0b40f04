"""A released encoder's features never change, nor do a released network's outputs."""

import pytest
import reference as ref
from release import golden

import hexzero

pytestmark = [
    pytest.mark.parametrize("release", golden.RELEASES),
    pytest.mark.parametrize("game", ["hex", "quadhex", "hexo"]),
]


def positions(release, game):
    cases = [case for case in ref.cases(f"release-{release}/golden.jsonl") if case["game"] == game]
    assert cases
    return [(case, golden.position(case)) for case in cases]


def test_encoders_give_the_released_features(release, game):
    for case, state in positions(release, game):
        for encoder, frozen in case["digests"].items():
            assert list(state.encoder_format(encoder)) == case["formats"][encoder]
            assert golden.digests(state, encoder, len(frozen)) == frozen, (encoder, state)


def test_released_networks_give_their_outputs(release, game):
    network, _ = hexzero.load_checkpoint(golden.shipped(release, game))
    for case, state in positions(release, game):
        assert golden.network_outputs(network, state) == pytest.approx(case["network"], abs=1e-3)


def test_released_players_give_their_outputs(release, game, kernels):
    """Searches run at reduced precision, whose rounding depends on the processor."""
    player = hexzero.load_player(golden.shipped(release, game), simulations=0, device="cpu")
    for case, state in positions(release, game):
        assert golden.player_outputs(player, state) == pytest.approx(case["player"], abs=0.03)
