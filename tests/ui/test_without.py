"""`--without` reaches every network that `play` and `serve` open."""

import io

import pytest
import uvicorn
from fastapi.testclient import TestClient
from ui.serving import Seat

from hexzero.players.network import NetworkPlayer


@pytest.fixture
def avoided(monkeypatch):
    """What each network player was told to do without."""
    told, build = [], NetworkPlayer.__init__

    def noting(*arguments, without=(), **options):
        told.append(list(without))
        build(*arguments, without=without, **options)

    monkeypatch.setattr(NetworkPlayer, "__init__", noting)
    return told


def test_hints(cli, avoided, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hint\n")))
    assert "Hint:" in cli("play", "--size", 3, "--against", "human", "--without", "int8")[1]
    assert avoided == [["int8"]]


def test_the_servers_analysis(cli, avoided, monkeypatch, tmp_path):
    def analyse(server, sockets):
        with sockets[0], TestClient(server.config.app, "http://localhost/") as client:
            Seat.new(client, size=3).ask("GET", "analysis", seconds=0.01).raise_for_status()

    monkeypatch.setattr(uvicorn.Server, "run", analyse)
    assert cli("serve", "--port", 0, "--data", tmp_path, "--without", "int8")[0] == 0
    assert avoided == [["int8"]]
