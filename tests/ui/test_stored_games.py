"""Games outlive the server, and trouble with their file destroys nothing."""

import gzip
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from ui.serving import Seat, until

from hexzero.base.errors import InputError
from hexzero.ui.web import lobby
from hexzero.ui.web.store import FILE_NAME, Store

FIXTURE = Path(__file__).parents[1] / "data" / "games-v1"


def again(seat, client):
    return Seat(client, seat.game, seat.token)


def change(folder, statement, *values):
    with closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        db.execute(statement, values)


def test_seats_invitations_and_side_lines_are_the_same_after_a_restart(started):
    host = Seat.new(client := started(), "c3", opponent="link", size=5)
    guest, waiting = host.guest(), Seat.new(client, opponent="link", game="hexo")
    guest.do("explore", moves=["a1", "b2"])
    guest.do("remove", guest.at("b2"))
    seats = host, guest, waiting, host.other("watcher")
    before = [seat.view() for seat in seats]
    client = started()
    assert [again(seat, client).view() for seat in seats] == before
    assert again(waiting, client).guest().view()["seats"] == [1]
    (guest := again(guest, client)).do("redo")
    guest.do("move", move="d2")
    assert guest.lines() == ["c3 d2", "a1 b2"]


def test_the_file_holds_no_token_or_invitation_and_is_its_owners_alone(started, tmp_path):
    host = Seat.new(started(), opponent="link")
    invitation, watcher = host.view()["invitation"], host.other("watcher")
    stored = (tmp_path / FILE_NAME).read_bytes()
    guest = host.guest()
    watcher.do("explore", moves=["a1"])
    stored += (tmp_path / FILE_NAME).read_bytes()
    assert host.game.encode() in stored
    for secret in (host.token, guest.token, watcher.token, invitation):
        assert secret.encode() not in stored
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        facts = json.loads(db.execute("SELECT facts FROM games").fetchone()[0])
    assert Seat(host.client, host.game, facts["host"]).view()["seats"] == []
    assert (tmp_path / FILE_NAME).stat().st_mode & 0o077 == 0


def test_version_1_opens_whole(started, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(gzip.decompress((FIXTURE / f"{FILE_NAME}.gz").read_bytes()))
    client, people = started(), json.loads((FIXTURE / "expected.json").read_text())
    seats = {name: Seat(client, each["game"], each["token"]) for name, each in people.items()}
    for name, seat in seats.items():
        assert (seat.lines(), seat.view()["seats"]) == (
            people[name]["lines"],
            people[name]["seats"],
        )
    assert seats["reader"].view(at=seats["reader"].at("c3"))["comment"] == "The centre"
    assert "DT[2020-01-02]" in seats["reader"].saved()
    seats["reader"].do("redo")
    assert seats["reader"].view()["status"] == "Black wins: White resigned"
    assert seats["inviter"].view()["invitation"] == people["inviter"]["invitation"]
    assert seats["inviter"].guest().view()["seats"] == [0]


def test_a_bot_takes_up_its_turn_after_a_restart(started, monkeypatch):
    with monkeypatch.context() as stopped:
        stopped.setattr(lobby, "MAX_THINKING", 0)
        seat = Seat.new(started(), "1,0", "2,0", opponent="heuristic", game="hexo", side=1)
        assert seat.view()["thinking"]
    seat = again(seat, started())
    until(lambda: seat.view()["your_turn"])
    assert len(seat.view()["moves"]) == 4


def test_a_bot_that_is_no_longer_offered_says_so_and_does_not_resign(started, roster, monkeypatch):
    seat = Seat.new(started(), opponent="heuristic", size=5)
    with monkeypatch.context() as without:
        without.setattr(roster, "names", lambda game: ["random"])
        version = seat.do("move", move="c3")["version"]
        refusal = until(lambda: seat.ask("GET", since=version).text)
        assert "--player heuristic=" in refusal and not seat.view()["over"]
    until(lambda: seat.view()["your_turn"])


def test_a_bots_move_for_an_undone_position_is_dropped(started, roster, monkeypatch):
    asked, release, threads = threading.Event(), threading.Event(), []

    class Slow:
        def choose(self, state):
            threads.append(threading.current_thread())
            asked.set()
            release.wait(30)
            return "c3"

    monkeypatch.setattr(roster, "opponent", lambda *_: Slow())
    seat = Seat.new(started(), "a1", opponent="random")
    assert asked.wait(30)
    seat.do("undo")
    release.set()
    threads[0].join(30)
    assert seat.lines() == ["", "a1"]


def test_only_its_owner_deletes_a_game_and_it_leaves_no_trace(started, tmp_path):
    host = Seat.new(started(), opponent="link", text="(;SZ[5]C[a private note])")
    assert host.guest().ask("DELETE").status_code == 403
    assert b"a private note" in (tmp_path / FILE_NAME).read_bytes()
    assert host.ask("DELETE").status_code == 204
    assert again(host, started()).ask("GET").status_code == 404
    assert b"a private note" not in (tmp_path / FILE_NAME).read_bytes()


def test_two_servers_share_a_file_and_lose_nothing(started):
    first = Seat.new(started(), "a1", size=9)
    seats, cells = (first, again(first, started())), [f"{c}{r}" for c in "bcde" for r in (1, 2, 3)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: seats[i % 2].do("explore", moves=[cells[i]]), range(len(cells))))
    assert sorted(first.lines()[1:]) == cells


def test_a_full_disk_refuses_the_change_and_keeps_the_rest(started, tmp_path):
    store = Store(tmp_path)
    seat = Seat.new(client := started(store), "a1", text=f"(;SZ[19]C[{'x' * 3000}])")
    store._db.execute("PRAGMA max_page_count = 1")  # SQLite takes the present size in its place
    cells = [f"{column}{row}" for row in range(2, 12) for column in "abcdefghijklmnop"]
    played = 0
    while (reply := seat.tried("move", move=cells[played])).is_success:
        played += 1
    assert reply.status_code == 507 and "the disk is full" in reply.text
    assert str(tmp_path) not in reply.text
    assert client.post("api/games", json={"text": f"(;C[{'x' * 9000}])"}).status_code == 507
    for each in (seat, again(seat, started())):
        assert each.view()["moves"] == ["a1", *cells[:played]]
    store._db.execute("PRAGMA max_page_count = 10000")
    seat.do("move", move=cells[played])


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda data: b"not a database" * 100, "is damaged"),
        (lambda data: data[: len(data) // 2 + 100], "is damaged"),
        (lambda data: data[:4096] + b"\xff" * 4096 + data[8192:], "is damaged"),
        (lambda data: data[:60] + (2).to_bytes(4) + data[64:], "version 2, from a newer hexzero"),
        (lambda data: data[:68] + b"GPKG" + data[72:], "another program's"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(started, tmp_path, harm, message):
    Seat.new(started(), "a1")
    path = tmp_path / FILE_NAME
    path.write_bytes(harmed := harm(path.read_bytes()))
    with pytest.raises(InputError, match=f"{path} .*{message}"):
        Store(tmp_path)
    assert path.read_bytes() == harmed


def test_one_damaged_game_is_refused_and_the_others_open(started, tmp_path):
    client = started()
    hurt, whole = Seat.new(client, "a1"), Seat.new(client, "a1")
    change(tmp_path, "UPDATE games SET tree = replace(tree, 'a1', 'a2') WHERE id = ?", hurt.game)
    before = (tmp_path / FILE_NAME).read_bytes()
    for reply in (hurt.ask("GET"), hurt.tried("move", move="b1")):
        assert reply.status_code == 507 and "damaged" in reply.text
    assert (tmp_path / FILE_NAME).read_bytes() == before
    listed = client.post("api/standings", json={"ids": [hurt.game, whole.game]}).json()["games"]
    assert "damaged" in listed[hurt.game]["status"] and listed[whole.game]["moves"] == 1


def test_a_folder_that_cannot_be_made_is_named(cli, tmp_path):
    (tmp_path / "file").touch()
    status, _ = cli("serve", "--port", 0, "--data", tmp_path / "file")
    assert "cannot keep games in" in status and "--data" in status
