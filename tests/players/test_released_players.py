"""The players of each release stay available by name."""

import pytest

import hexzero
from hexzero.base import bundled


@pytest.mark.parametrize("game", ["hex", "quadhex", "hexo"])
def test_each_release_still_has_a_player_of_its_own(game):
    paths = {bundled.checkpoint_named(f"pretrained:{v}", game) for v in ("0.1", "0.2")}
    assert len(paths) == 2


def test_a_released_player_is_not_confused_with_its_successor(tmp_path, monkeypatch):
    old = bundled.checkpoint_named("pretrained:0.1", "hex").read_bytes()
    monkeypatch.setattr(bundled, "bundled", lambda folder: tmp_path)
    (tmp_path / "hex.safetensors").write_bytes(b"a later player")
    with pytest.raises(ValueError, match="has lost the hex player"):
        hexzero.load_player("pretrained:0.1")
    (tmp_path / "hex-0.1.safetensors").write_bytes(old)
    assert hexzero.load_player("pretrained:0.1").name == "pretrained:0.1"
    with pytest.raises(ValueError, match=r"there is pretrained:0\.1"):
        hexzero.load_player("pretrained:7")
