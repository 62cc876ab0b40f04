import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ui.serving import Seat, until

import hexzero
from hexzero.ui.web.roster import LEVELS, MAX_SECONDS

TURN = "stateless/v1-alpha/turn"


def create(client, **settings):
    made = client.post("api/games", json=settings).raise_for_status().json()
    return f"api/games/{made['id']}", {"X-Seat": made["token"]}


def test_it_listens_on_loopback_and_loads_nothing_from_elsewhere(server, client):
    assert server.startswith("http://127.0.0.1:")
    assert "default-src 'self'" in client.get("").headers["content-security-policy"]
    assert client.get("docs").status_code == 404
    assert client.get("api/choices", headers={"Host": "other.example"}).status_code == 400


def test_only_a_seats_holder_moves_for_it(client):
    url, host = create(client, opponent="link", size=5)
    assert client.get(url).json()["invitation"] is None
    invitation = {"invitation": client.get(url, headers=host).json()["invitation"]}
    assert client.post(f"{url}/join", json={"invitation": "guess"}).status_code == 403
    guest = {"X-Seat": client.post(f"{url}/join", json=invitation).json()["token"]}
    assert client.post(f"{url}/join", json=invitation).status_code == 403

    def act(action, seat, move="a1"):
        return client.post(f"{url}/{action}", json={"move": move}, headers=seat).status_code

    assert [act("move", seat) for seat in ({}, guest, host, host)] == [403, 403, 200, 403]
    assert [
        act("undo", guest),
        act("resign", {}),
        act("move", guest),
        act("move", guest, "b2"),
    ] == [403, 403, 400, 200]
    assert [act("undo", host), client.get(f"{url}/analysis").status_code, act("resign", guest)] == [
        403,
        403,
        200,
    ]
    assert client.get(url).json()["status"] == "Black wins: White resigned"
    first = client.get(url).json()["lines"][0]["steps"][1]["id"]
    assert client.get(f"{url}/analysis?at={first}").json()["to_move"] == 1
    undos = "undo", f"rewind?at={first}", "redo"
    assert [act(undo, seat) for undo in undos for seat in (host, guest)] == [403] * 6


def test_a_game_through_a_link_gives_no_help_until_it_is_over(client):
    url, host = create(client, opponent="link", size=5)
    invitation = {"invitation": client.get(url, headers=host).json()["invitation"]}
    assert (
        client.post(f"{url}/join", json=invitation, headers=host).json()["token"] == host["X-Seat"]
    )
    assert client.get(url, headers=host).json()["invitation"] == invitation["invitation"]

    def statuses():
        copied = client.post("api/games", json={"source": {"id": url.rpartition("/")[2]}})
        asked = [client.get(f"{url}/{path}") for path in ("analysis", "review")]
        return [reply.status_code for reply in (copied, *asked)]

    assert statuses() == [403] * 3
    client.post(f"{url}/resign", headers=host)
    assert statuses() == [200] * 3


def test_the_graphs_values_are_the_first_players(client):
    url, _ = create(client, opponent="here", text="b2 a1 b1 a2 b3", size=3)
    review = until(lambda: (found := client.get(f"{url}/review").json())["settled"] and found)
    values = [point["value"] for point in review["points"]]
    assert len(values) == 6 and min(values[3:]) > 0.9


def test_a_loaded_hexo_game_keeps_its_files_frame(client):
    view = Seat.new(client, "0,1", text="version[1];\n1. [1,0][0,2];").view()
    assert view["moves"] == ["[1,0]", "[0,2]", "[0,1]"]
    assert set(view["moves"]) < set(view["board"]["stones"])


@pytest.mark.parametrize(
    "settings",
    [
        {"opponent": "htp:true"},
        {"opponent": "checkpoints/hex.safetensors"},
        {"opponent": "http://127.0.0.1:1"},
        {"opponent": "uct:999999999"},
        {"opponent": "uct", "game": "hexo"},
        {"level": "forever"},
        {"size": 10**30},
        {"game": "quadhex", "size": 7},
        {"game": "\ud800"},
        {"side": 2},
        {"seconds": 100},
        {"record": "not base64"},
        {"text": "https://example.invalid/game.sgf"},
        {"text": "README.md"},
        {"text": "(;SZ[3])(;SZ[4])", "index": 2},
    ],
    ids=ascii,
)
def test_requests_choose_only_among_what_is_offered(client, settings):
    response = client.post(
        "api/games", content=json.dumps(settings), headers={"Content-Type": "application/json"}
    )
    assert response.status_code in (400, 422) and isinstance(response.json()["detail"], str)


def test_large_bodies_are_refused_even_without_a_length(client):
    chunks = (b" " * 65536 for _ in range(17))
    assert (
        client.post(
            "api/games", content=chunks, headers={"Content-Type": "application/json"}
        ).status_code
        == 413
    )


def test_no_level_thinks_without_a_clock(roster):
    for name in ("pretrained", "uct"):
        for level in LEVELS:
            bot = roster.opponent("hex", name, level)
            asked = LEVELS[level][name == "uct"]
            assert bot.limits.seconds == MAX_SECONDS
            if (count := asked.get("simulations", asked.get("playouts"))) is not None:
                assert bot.limits.simulations == count


def test_a_long_search_does_not_block_other_games(client):
    slow, _ = create(client, opponent="uct", level="ruthless", side=1)
    quick, _ = create(client, opponent="heuristic", side=1)
    while not client.get(quick).json()["moves"]:
        time.sleep(0.01)
    assert client.get(slow).json()["thinking"]


def test_records_load_and_save(client):
    text = "(;SZ[6]RU[quadhex]PB[Åsa];B[c2];W[swap-pieces];B[d4])"
    url, _ = create(
        client, opponent="here", record=base64.b64encode(text.encode("latin-1")).decode()
    )
    swapped = client.get(url).json()["lines"][0]["steps"][2]["id"]
    assert client.get(f"{url}?at={swapped}").json()["board"]["stones"] == {"b3": 1}
    assert "PB[Åsa]\n;B[c2];W[swap-pieces];B[d4])" in client.get(f"{url}/record").text


def board(to_move, **stones):
    return {
        "to_move": to_move,
        "cells": [{"q": q, "r": r, "p": p} for p, cells in stones.items() for q, r in cells],
    }


def test_the_bot_api_answers_in_its_own_frame_and_from_xs_side(client):
    assert client.get("capabilities.json").json()["stateless"]["versions"]["v1-alpha"]["request_id"]
    five = board("o", x=[(0, 0)], o=[(0, r) for r in range(1, 6)])
    reply = client.post(TURN, json={"board": five, "time_limit": 0, "request_id": 9}).json()
    first, filler = reply["move"]["pieces"]
    assert (first, reply["request_id"], reply["move"]["evaluation"]["heuristic"]) == (
        {"q": 0, "r": 6},
        9,
        -1,
    )
    assert (filler["q"], filler["r"]) not in [(0, r) for r in range(7)]
    assert "request_id" not in client.post(TURN, json={"board": five}).json()


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"board": board("x")},
        {"board": board("x", x=[(0, 0)], o=[(0, 0)])},
        {"board": board("x", x=[(10**20, 0)])},
        {"board": board("o", x=[(q, 0) for q in range(6)])},
        {"board": board("o", x=[(0, 0)]), "time_limit": -1},
    ],
)
def test_the_bot_api_refuses_bad_positions(client, body):
    assert client.post(TURN, json=body).status_code in (400, 422)


def test_only_allowed_sites_may_call_the_bot_api_and_only_that(client):
    def allowed(path, origin):
        asked = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type",
            "Access-Control-Request-Private-Network": "true",
        }
        reply = client.options(path, headers=asked)
        return reply.is_success and reply.headers.get("access-control-allow-origin") == origin

    site = "https://bots.example"
    assert allowed(TURN, site) and allowed("capabilities.json", site)
    assert not allowed(TURN, "https://other.example") and not allowed("api/games", site)
    # The page must be able to read a refusal too.
    for body in ({"board": board("o", x=[(0, 0)]), "time_limit": 0}, {}, {"board": board("x")}):
        reply = client.post(TURN, json=body, headers={"Origin": site})
        assert reply.headers["access-control-allow-origin"] == site


@pytest.mark.parametrize("origin", ["bots.example", "https://*.example", "null", "https://"])
def test_an_origin_that_could_never_match_is_refused(cli, origin):
    assert cli("serve", "--allow-origin", origin, "--player", "missing")[0] == 2


def test_a_match_against_itself_over_the_bot_api(cli, server):
    arguments = "--games", 4, "--seconds", 0.03, "--max-moves", 60, "--json"
    result = json.loads(cli("eval", server, "--against", server, *arguments)[1])
    assert (result["game"], result["games"], result["faults"]) == ("hexo", 4, 0)


@pytest.fixture
def other_bot():
    """A bot with its own api_root, which gives `answers` in turn."""
    answers, requests = [], []

    class Handler(BaseHTTPRequestHandler):
        def send(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def do_GET(self):
            self.send({"stateless": {"versions": {"v1-alpha": {"api_root": "custom"}}}})

        def do_POST(self):
            requests.append(
                (self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            self.send(answers.pop())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        with hexzero.load_player(f"http://127.0.0.1:{httpd.server_port}/bot") as player:
            yield player, answers, requests
        httpd.shutdown()


def test_another_bots_cells_are_converted_and_its_nonsense_is_a_fault(other_bot):
    player, answers, requests = other_bot
    state = hexzero.new_game("hexo").with_stones({(3, -1): 0}, 1)
    for bad in [
        b"<html>",
        {},
        {"move": {"pieces": [{"q": 0, "r": 0}]}},
        {"move": {"pieces": [{"q": 2, "r": 1}] * 2}},
    ]:
        answers.append(bad)
        with pytest.raises(hexzero.Fault):
            player.choose(state)
    answers.append({"move": {"pieces": [{"q": 0, "r": 1}, {"q": 2, "r": -1}]}})
    for expected in [(1, -1), (1, 1)]:
        assert player.choose(state) == expected
        state.play(expected)
    assert requests[-1] == ("/bot/custom/turn", {"board": board("o", x=[(2, 1)])})
