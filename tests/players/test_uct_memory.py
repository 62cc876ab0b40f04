"""uct's trees keep to a search's limit on memory."""

import pytest

import hexzero
from hexzero import _core


@pytest.mark.parametrize("limit", [{"simulations": 10}, {"seconds": 0.01}])
def test_the_limit_reaches_the_native_search(limit, monkeypatch):
    search, given = _core.uct_search, []
    monkeypatch.setattr(
        "hexzero.players.bots.uct_search", lambda *args: given.append(args[6:]) or search(*args)
    )
    limits = hexzero.Limits(memory=64 << 20, **limit)
    hexzero.load_player("uct:10").think(hexzero.new_game(size=5), limits, lambda result: None)
    assert given == [(64 << 20,)]
