"""A game on the server is a tree, and each side line is someone's."""

import random

import pytest
from ui.serving import Seat

from hexzero.ui.web import tables

STUDY = (
    "(;SZ[5]PB[Ada]PW[Bo]DT[2020-01-02]C[A study];B[c3]C[The centre]"
    "(;W[pass];B[b4]TR[a1];W[d2];W[resign])(;W[a5]C[Worse](;B[e1])(;B[e2])))"
)
STUDY_LINES = ["c3 pass b4 d2 White resigns", "a5 e1", "e2"]


def test_load_and_save_keep_variations_comments_and_unused_properties(started):
    seat = Seat.new(client := started(), text=STUDY)
    assert seat.lines() == STUDY_LINES
    assert [seat.view(at=seat.at(t))["comment"] for t in ("start", "a5")] == ["A study", "Worse"]
    numbers = [[step["number"] for step in line["steps"]] for line in seat.view()["lines"]]
    assert numbers == [[None, 1, 2, 3, 4, None], [2, 3], [3]]
    seat.do("explore", seat.at("b4"), moves=["a1"])
    saved = seat.saved()
    for kept in ("PB[Ada]", "DT[2020-01-02]", "TR[a1]", "C[Worse]", "RE[B+Resign]", "W[pass]"):
        assert kept in saved
    assert sorted(Seat.new(client, text=saved).lines()) == sorted([*STUDY_LINES, "a1"])
    line = seat.saved(at=seat.at("e2"))
    assert Seat.new(client, text=line).lines() == ["c3 a5 e2"] and "C[Worse]" in line


def test_hexo_saves_names_side_lines_and_cells_as_played_and_exports_bare(started):
    seat = Seat.new(client := started(), "1,0", "2,-1", opponent="random", game="hexo", side=1)
    seat.do("explore", seat.at("1,0"), moves=["0,3"])
    seat.do("resign")
    loaded = Seat.new(client, text=seat.saved())
    assert loaded.view()["names"] == ["random", ""] and loaded.view()["winner"] == 0
    assert loaded.lines() == seat.lines() and loaded.lines()[1] == "0,3"
    assert seat.saved(at=seat.at("2,-1"), bare=True) == "version[1];\n1. [1,0][1,1];\n"


def test_side_lines_are_hidden_from_others_until_the_game_is_over(started):
    host = Seat.new(started(), "c3", opponent="link", size=5)
    guest, watcher = host.guest(), host.other("watcher")
    unaware = guest.view()
    host.do("explore", moves=["a1", "a2"])
    watcher.do("explore", moves=["e1"])
    assert guest.view() == unaware and "a1" not in guest.saved() + watcher.saved()
    guest.do("explore", moves=["a1", "b1"])
    assert [seat.lines()[1:] for seat in (host, guest, watcher)] == [["a1 a2"], ["a1 b1"], ["e1"]]
    guest.do("remove", guest.at("a1"))
    assert (host.lines()[1:], guest.lines()[1:]) == (["a1 a2"], [])
    assert host.tried("promote", host.at("a2")).status_code == 403
    guest.do("resign")
    assert (guest.lines()[1:], watcher.lines()[1:]) == (["a1 a2"], ["a1 a2", "e1"])
    assert guest.tried("remove", guest.at("a2")).status_code == 403
    assert "e1" not in host.saved() + host.other("").saved()


def test_a_side_line_becomes_the_main_line_and_the_old_one_keeps_its_result(started):
    seat = Seat.new(started(), text=STUDY)
    watcher, whole = seat.other("watcher"), seat.saved()
    watcher.do("explore", seat.at("e1"), moves=["b1"])
    assert watcher.tried("promote", seat.at("a5")).status_code == 403
    assert not seat.do("promote", seat.at("a5"))["over"]
    assert seat.lines() == ["c3 a5 e1", "pass b4 d2 White resigns", "e2"]
    seat.do("promote", seat.at("b4"))
    assert seat.saved() == whole


@pytest.mark.parametrize("seed", range(4))
def test_redo_takes_back_any_run_of_undos_exactly(started, seed):
    chance = random.Random(seed)
    seat = Seat.new(started(), text=STUDY)

    def anywhere():
        return chance.choice([s["id"] for line in seat.view()["lines"] for s in line["steps"]])

    for _ in range(8):
        seat.tried("explore", anywhere(), moves=[chance.choice(["a2", "a3", "b1", "b2", "d5"])])
    history = []
    while len(history) < 4 and len(seat.lines()) + len(seat.lines()[0]) > 1:
        before = seat.saved()
        if seat.tried(chance.choice(["undo", "rewind", "remove"]), anywhere()).is_success:
            history.append(before)
    for before in reversed(history):
        assert seat.saved() != before
        seat.do("redo")
        assert seat.saved() == before
    assert history and not seat.view()["may_redo"]


def test_an_action_for_a_position_that_has_passed_is_refused(started):
    seat = Seat.new(started(), "a1", "b2", size=5)
    for action in ("move", "undo"):
        assert seat.tried(action, seat.at("a1"), move="c3").status_code == 409
    assert seat.lines() == ["a1 b2"]


def test_redo_cannot_undo_a_reply_in_a_game_through_a_link(started):
    host = Seat.new(started(), "c3", opponent="link", size=5)
    guest = host.guest()
    guest.do("move", move="a1")
    guest.do("undo")
    host.do("undo")
    assert guest.tried("redo").status_code == 403
    host.do("move", move="b2")
    assert host.tried("redo").status_code == 403
    assert (host.lines(), guest.lines()) == (["b2", "c3"], ["b2", "c3 a1"])


def test_side_lines_fill_up_before_the_game_does(started, monkeypatch):
    monkeypatch.setattr(tables, "MAX_NODES", 8)
    seat = Seat.new(started(), size=9)
    for person, row, count in ((seat.other("watcher"), 1, 3), (seat, 2, 4)):
        replies = [person.tried("explore", moves=[f"{column}{row}"]) for column in "abcdefg"]
        assert [reply.is_success for reply in replies] == [True] * count + [False] * (7 - count)
    seat.do("move", move="i9")


def test_a_files_illegal_variation_is_kept_and_refused_only_when_entered(started):
    seat = Seat.new(started(), text="(;SZ[5];B[c3](;W[a1])(;W[c3]))")
    bad = seat.view()["lines"][1]["steps"][0]["id"]
    for reply in (seat.ask("GET", at=bad), seat.tried("promote", bad)):
        assert "occupied" in reply.text
    assert "W[c3]" in seat.saved() and seat.lines()[0] == "c3 a1"
