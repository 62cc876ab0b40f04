"""Slips, slow and cut networks, two tabs and a killed server, in a real headless browser."""

import json
import os
import re
import resource
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect
from ui.serving import Server, until
from ui.visitor import SCREENS, Visitor

import hexzero

pytestmark = pytest.mark.parametrize("visitor", ["desktop"], indirect=True)

PASSED = "(;SZ[5]PB[Ada]PW[Bo];B[a1];W[b2];B[pass];W[c3];B[d4];W[resign])"


@contextmanager
def slow(person):
    """The network answers nothing that the block asks for until the block is over."""
    held, page = [], person.page
    page.route(re.compile(r"/api/(?!.*since=)"), lambda route: held.append(route), times=1)
    yield
    until(lambda: page.evaluate("1") and held)[0].continue_()


def twice(person, point, between):
    """A double click, which the page has time to answer halfway through."""
    person.page.mouse.click(*point)
    between()
    person.page.mouse.down(click_count=2)
    person.page.mouse.up(click_count=2)


def test_both_players_go_on_after_the_server_is_killed(browser, visitor, tmp_path):
    """Without --data, so the data folder is moved to where the test may write."""
    server = Server(env=os.environ | {"XDG_DATA_HOME": str(tmp_path), "HOME": str(tmp_path)})
    try:
        with httpx.Client(base_url=server.address, timeout=60, trust_env=False) as client:
            host, guest = (Visitor(browser, client, SCREENS[name]) for name in SCREENS)
            host.sit(opponent="link", size=3)
            guest.visit(host["#invite-link"].input_value())
            host.place("b2")
            guest.place("a1")
            host.sees_stones(2)
            host.press("#back")
            host.sees_stones(1)
            host.place("c3")
            host.press("#last")
            expect(host["#situation"]).to_have_text("Your turn.")
            host.place("b1")
            server.kill()
            for person in (host, guest):
                expect(person["#notice"]).to_have_text("The server does not answer")
            server.start()
            assert list(tmp_path.rglob("hexzero/games.sqlite3"))
            guest.sees_stones(3)

            # A write that the system refuses is not acknowledged, and can be tried again.
            limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
            guest.press("[data-cell=a2]")
            expect(guest["#notice"]).to_contain_text("Nothing stored is lost")
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

            guest.place("c1")
            host.page.reload()
            expect(host["#side-lines button"]).to_have_text(["2. c3"])
            expect(guest["#side-lines button"]).to_have_count(0)
            host.place("b3")
            expect(host["#situation"]).to_have_text("You won.")
            expect(guest["#situation"]).to_have_text("You lost.")
            for person in (host, guest):
                person.context.close()
                assert not person.problems
    finally:
        server.kill()


@pytest.mark.parametrize(
    ("opener", "button"),
    [("#new", "#cancel"), ("#new", "#start"), ("#show-rules", "#rules .close")],
)
def test_a_double_click_in_a_dialog_plays_no_stone_under_it(me, opener, button):
    me.sit(size=11)
    me.press(opener)
    if button == "#start":
        me["#setup [name=game]"].select_option("hexo")
        me["#setup [name=opponent]"].select_option("here")
    point, stones = me.middle(button), int(button == "#start")

    def bare_board():
        expect(me["dialog[open]"]).to_have_count(0)
        me.sees_stones(stones)
        assert me.page.evaluate("p => document.elementFromPoint(...p).matches('.empty')", point)

    twice(me, point, bare_board)
    me.type(move := "1,0" if stones else "a1")
    expect(me["#moves button"].last).to_contain_text(move)
    assert me.held()["moves"] == [move]


def test_a_double_click_plays_nothing_where_a_swap_took_the_stone_and_the_swap_is_announced(me):
    me.sit(size=7, swap=True, opponent="pretrained", level="casual")
    twice(me, me.centre("c5"), lambda: expect(me["#moves"]).to_contain_text("swap"))
    expect(me["#situation"]).to_have_text("White swapped, so c5 is now White's e3. Your turn.")
    me.type("a1")
    expect(me["#moves button"].nth(2)).to_have_text("3. a1")


def test_joining_is_repeated_when_its_reply_is_lost(me, guest):
    me.sit(opponent="link", size=5)

    def lose(route):
        route.fetch()
        route.abort()

    guest.page.route("**/join?*", lose)
    guest.page.goto(me["#invite-link"].input_value())
    expect(me["#invite"]).to_be_hidden()
    expect(guest["#notice"]).to_have_text("The server does not answer")
    guest.page.reload()
    guest.page.unroute_all(behavior="ignoreErrors")
    expect(guest["#players .side1"]).to_contain_text("White · you")
    expect(guest["#notice"]).to_be_hidden()
    me.place("c3")
    guest.place("b2")


def test_after_a_failed_step_undo_and_a_click_act_on_what_is_shown(me):
    me.sit(["a1", "b2", "c3", "d4"], size=5)

    def fail_to_step():
        me.page.route(re.compile(r"/api/(?!.*since=)"), lambda route: route.abort(), times=1)
        with me.page.expect_event("requestfailed"):
            me.press("#first")

    fail_to_step()
    me.place("e5")
    assert me.held()["moves"] == ["a1", "b2", "c3", "d4", "e5"]
    fail_to_step()
    me.press("#undo")
    me.sees_stones(4)

    # A click that waits for a step goes when the step fails.
    held = []
    me.page.route(re.compile(r"/api/(?!.*since=)"), lambda route: held.append(route), times=1)
    me.press("#first")
    me.press_at(me.centre("e1"))
    until(lambda: me.page.evaluate("1") and held)[0].abort()
    me.page.wait_for_event("requestfinished")
    me.place("a5")
    assert me.held()["moves"] == ["a1", "b2", "c3", "d4", "a5"]


def test_a_click_on_a_board_that_is_out_of_date_is_refused(me):
    game = me.sit(["a1"], size=5)
    me.hear_no_news()
    me.post(game, "move", me.token, move="b2")
    me.press("[data-cell=c3]")
    expect(me["#notice"]).to_contain_text("had moved on")
    expect(me["#moves button"]).to_have_text(["1. a1", "2. b2"])


def test_two_quick_clicks_both_count_on_a_slow_network(me):
    me.sit(["a1", "b2"], size=5)
    back, forward, undo = (me.middle(button) for button in ("#back", "#forward", "#undo"))
    with slow(me):  # the second button still looks disabled, and then the cell still looks taken
        for point in (back, back, forward):
            me.press_at(point)
    expect(me["#moves .current"]).to_have_text("1. a1")
    with slow(me):
        for point in (back, me.centre("a1")):
            me.press_at(point)
        me.press_at(me.centre("c3"))
    expect(me["#side-lines button"]).to_have_text(["2. c3"])
    me.sit(size=5)
    with slow(me):
        for point in (me.centre("a1"), me.centre("b2"), undo):
            me.press_at(point)
    expect(me["#side-lines button"]).to_have_text(["2. b2"])

    me.sit(size=11, opponent="uct")
    with slow(me):
        for cell in ("a1", "k11"):
            me.press_at(me.centre(cell))
    expect(me["#moves button"].nth(2)).to_have_text("3. k11")


def test_undo_in_line_and_undo_to_here_can_be_taken_back(me):
    me.sit(text="(;SZ[5];B[a1](;W[b2])(;W[e5]C[Kept](;B[e4];W[e3])(;B[d5])))")
    branches = ["2. e5", "3. e4", "4. e3", "3. d5"]
    me.press("#side-lines button >> nth=0")
    expect(me["#undo"]).to_have_text("Undo in line")
    me.press("#undo")
    expect(me["#side-lines button"]).to_have_count(0)
    me.page.reload()
    me.press("#redo")
    expect(me["#side-lines button"]).to_have_text(branches)
    expect(me["#comment"]).to_have_text("Kept")

    me.sit(text=PASSED)
    whole = me.save().read_text()
    me.press("#moves button >> nth=0")
    expect(me["#undo"]).to_have_text("Undo to here")
    me.press("#undo")
    kept = ["2. b2", "3. pass", "4. c3", "5. d4", "White resigns"]
    expect(me["#side-lines button"]).to_have_text(kept)
    me.press("#side-lines button >> nth=-1")
    expect(me["#status"]).to_have_text("Black wins: White resigned")
    expect(me[".stone.side1"]).to_have_count(2)
    assert me.middle(".stone.side1") == pytest.approx(me.centre("c3"), abs=1)
    me.press("#redo")
    expect(me["#side-lines button"]).to_have_count(0)
    assert me.save().read_text() == whole


def test_two_tabs_keep_each_others_side_lines(me):
    me.sit(["a1", "b2"], size=5)
    with me.another_tab() as other:
        for tab in (me, other):
            tab.press("#back")
            tab.sees_stones(1)
        other.hear_no_news()
        me.place("e5")
        other.place("d4")
        for tab in (me, other):
            expect(tab["#side-lines button"]).to_have_text(["2. e5", "2. d4"])


def test_the_opponents_move_and_resignation_are_announced_to_one_who_stepped_back(me, guest):
    me.sit(["c3"], opponent="link", size=5)
    guest.visit(me["#invite-link"].input_value())
    me.press("#back")
    me.sees_stones(0)
    guest.place("b4")
    expect(me["#situation"]).to_contain_text("White played b4")
    expect(me.page).to_have_title("White played b4 · Your turn · hexzero")
    guest.press("#resign")
    guest.press("#yes")
    expect(me["#situation"]).to_contain_text("White resigned")
    expect(me.page).to_have_title("Black wins: White resigned · hexzero")
    me.sees_stones(0)
    me.press("#last")
    expect(me["#situation"]).to_have_text("You won.")


def test_a_game_has_the_same_mistakes_each_time_and_each_opens_the_position_before_it(me):
    seen = []
    me.sit(size=4)
    me["#analyze"].check()
    for _ in range(2):
        me.sit(text="a1 a2 i1 e5", size=9)
        expect(me["#mistake-count"]).to_have_text(re.compile(r"^\d+ mistake"))
        seen.append(me["#mistakes button"].all_text_contents())
    assert seen[0] == seen[1]
    found = [re.match(r"(\d)\. \w+ (\u2212\d+) \w+ \d+% → \d+%; better", text) for text in seen[0]]
    expect(me["#moves .mistake"]).to_have_text([each[2] for each in found])
    for opener in ("#mistakes button", "#moves .mistake", "#graph .dot"):
        me.page.keyboard.press("End")
        me.sees_stones(4)
        me[opener if "graph" not in opener else "#graph"].last.scroll_into_view_if_needed()
        me.press_at(me.middle(opener))
        me.sees_stones(int(found[-1][1]) - 1)


def test_the_other_games_of_a_collection_with_a_broken_one_open(me):
    me.sit(size=4)
    me.upload(b"(;SZ[3];B[z9])(;SZ[5];B[c3];W[b4])(;SZ[7];B[a1])")
    expect(me["#which-count"]).to_contain_text("1 cannot be read")
    expect(me["#which option"]).to_contain_text(["off the board", "5x5", "7x7"])
    me.press("#open")
    expect(me["#moves button"]).to_have_text(["1. c3", "2. b4"])


def test_a_hexo_position_set_up_mid_turn_is_saved_and_the_site_export_says_why_not(me):
    cells = [(0, 0, 1), (2, -1, 2), (3, 0, 1), (4, 0, 1)]
    position = {
        "cells": [{"x": x, "y": y, "player": f"player-{p}", "moveId": 1} for x, y, p in cells],
        "currentTurnPlayer": "player-2",
        "placementsRemaining": 1,
    }
    me.sit(text=json.dumps({"gamePosition": position}))
    state = hexzero.read_game(me.save())
    assert (len(state.stones()), state.to_move, state.stones_left) == (4, 1, 1)
    me.press("#export")
    expect(me["#notice"]).to_contain_text("site")
    me.sit(["1,0", "2,0"], game="hexo")
    assert me.save("#export").read_text() == "version[1];\n1. [1,0][2,0];\n"


def test_a_keyboard_user_sees_hexos_coordinates(me):
    me.sit(game="hexo")
    expect(me[".name"]).to_have_count(0)
    me["#last"].focus()
    me.page.keyboard.press("Tab")
    written = me["[data-cell='2,-1']"].evaluate(
        """cell => [...document.querySelectorAll(".name")].filter(name => cell.isPointInFill(
          new DOMPoint(name.getAttribute("x"), name.getAttribute("y"))
        )).map(name => name.textContent).join("")"""
    )
    assert written == "2,-1"
    me.page.keyboard.type("2 -1")
    expect(me[".aimed"]).to_have_attribute("data-cell", "2,-1")


def test_the_setup_offers_sizes_that_work_and_says_what_opponents_are(me):
    me.sit(size=4)
    me.press("#new")
    for game, sizes in (("quadhex", range(6, 27, 2)), ("hex", range(2, 27))):
        me["#setup [name=game]"].select_option(game)
        expect(me["#setup [name=size] option"]).to_have_text([f"{n}x{n}" for n in sizes])
    me["#setup [name=opponent]"].select_option("uct")
    expect(me["#opponent-about"]).to_contain_text(re.compile("no network: 20,000 playouts"))
    me.choose(opponent="random", side=0)
    expect(me["#players .side1"]).to_contain_text("random, a bot that plays any legal move")


def test_games_lists_the_players_and_its_owner_deletes_one(me, client):
    kept = me.sit(opponent="heuristic", size=4)
    gone = me.sit(text=PASSED)
    me.page.evaluate("""localStorage["game:of-another-folder"] = '{"token": "kept", "seen": 1}'""")
    me.press("#show-games")
    expect(me["#game-list a"]).to_contain_text(["Ada \u2013 Bo", "You \u2013 heuristic"])
    me.press("#game-list button >> nth=0")
    me.press("#yes")
    expect(me["#game-list a"]).to_have_count(1)
    assert [client.get(f"api/games/{game}").status_code for game in (kept, gone)] == [200, 404]
    assert "kept" in me.page.evaluate("localStorage['game:of-another-folder']")
