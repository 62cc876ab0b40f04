"""A game needs no checkpoint in the package to be played."""

import io

import pytest
from fastapi.testclient import TestClient
from ui.serving import Seat

from hexzero.ui.web.app import create_app
from hexzero.ui.web.roster import Roster
from hexzero.ui.web.store import Store


@pytest.fixture(autouse=True)
def nothing_shipped(monkeypatch, tmp_path):
    monkeypatch.setattr("hexzero.base.bundled.bundled", lambda _: tmp_path)


def test_the_server_offers_bots_and_says_what_analysis_needs(tmp_path):
    with TestClient(create_app(Roster({}), Store(tmp_path)), "http://localhost/") as client:
        offered = client.get("/api/choices").json()["games"]["hex"]["opponents"]
        assert set(offered) == {"uct", "heuristic", "random"}
        refusal = Seat.new(client, size=3, opponent="random").ask("GET", "analysis")
        assert refusal.status_code == 400 and "--player NAME" in refusal.json()["detail"]


def test_the_terminal_goes_on_without_hints(cli, monkeypatch):
    assert "no network is shipped for hex" in cli("play")[0]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hint\nb2\n")))
    shown = cli("play", "--size", 3, "--against", "random")[1]
    assert "White plays" in shown.partition("no network is shipped for hex")[2]
