"""Playing in a real headless browser. Each test runs on a desktop and on a phone."""

import re

import pytest
from playwright.sync_api import expect
from ui.serving import until

import hexzero
from hexzero.games import traits


def test_a_whole_game_against_the_network(me):
    me.visit()
    expect(me[".cell"]).to_have_count(121)
    assert (
        me.page.evaluate("document.documentElement.scrollWidth") <= me.page.viewport_size["width"]
    )
    me.new_game(size=3, opponent="pretrained", side=1)
    while True:
        expect(me["#board.side1.playable, #resign:disabled"]).to_have_count(1)
        if me["#resign"].is_disabled():
            break
        me.place(me[".empty"].first.get_attribute("data-cell"))
    expect(me["#status"]).to_have_text("Black wins")
    assert me[".stone.winning"].count() >= 3
    assert len(hexzero.read_game(me.save()).stones()) == me[".stone"].count()


def test_a_finished_game_between_two_people_stays_finished(me, guest):
    me.sit(opponent="link", size=5)
    guest.visit(me["#invite-link"].input_value())
    me.place("c3")
    guest.place("b4")
    guest.press("#resign")
    guest.press("#yes")
    guest["#analyze"].check()
    expect(guest["#candidates tr"].first).to_be_visible()
    for visitor in (me, guest):
        expect(visitor["#status"]).to_have_text("Black wins: White resigned")
        expect(visitor["#undo"]).to_be_disabled()
    expect(me["#situation"]).to_have_text("You won.")
    expect(guest["#situation"]).to_have_text("You lost.")
    guest.press("#moves button >> nth=0")
    guest.sees_stones(1)
    expect(guest["#undo"]).to_be_disabled()
    guest.place("a1")  # only a side line
    held = me.held()
    assert (held["over"], held["moves"]) == (True, ["c3", "b4"])


def test_your_own_invitation_leaves_the_seat_free(me, guest):
    me.sit(opponent="link", size=5)
    link = me["#invite-link"].input_value()
    me.visit(link)
    expect(me["#notice"]).to_contain_text("your own invitation")
    expect(me["#players .side1"]).to_contain_text("not here yet")
    guest.visit(link)
    expect(guest["#players .side1"]).to_contain_text("White · you")
    expect(me["#players .side0"]).to_contain_text("Black · you")
    for gone in ("#invite", "#notice"):
        expect(me[gone]).to_be_hidden()
    guest.page.reload()
    expect(guest["#players .side1"]).to_contain_text("White · you")


def test_the_invitation_is_in_view_and_is_copied(me):
    me.sit(size=4)
    me.new_game(size=11, opponent="link")
    for part in ("#invite-link", "#invite .copy"):
        expect(me[part]).to_be_in_viewport(ratio=1)
    me.press("#invite .copy")
    expect(me["#invite .copy"]).to_have_text("Copied")
    me["#move"].press("Control+v")
    assert "&invitation=" in me["#move"].input_value() == me["#invite-link"].input_value()
    me["#move"].clear()
    board = me.box("#board")
    me.admit_guest()
    expect(me["#invite"]).to_be_hidden()
    assert me.box("#board") == board


def test_watchers_have_a_link_and_a_late_guest_watches_with_no_error(me, guest):
    me.sit(opponent="link", size=5)
    link = me["#invite-link"].input_value()
    me.press("#share")
    guest.visit(me["#watch-link"].input_value())
    me.press("#watching .close")
    expect(guest["#situation"]).to_have_text("You are watching.")
    expect(guest["#notice"]).to_be_hidden()
    me.admit_guest()
    guest.visit(link)
    expect(guest["#situation"]).to_have_text("The seat is taken. You are watching.")
    expect(guest["#notice"]).to_be_hidden()
    expect(guest["#resign"]).to_be_disabled()
    me.place("c3")
    guest.sees_stones(1)
    expect(me["#situation"]).not_to_contain_text("watching")


def test_no_click_is_lost_to_analysis_or_to_a_slow_server(me):
    me.sit(size=7)
    cells = [f"{column}{row}" for column in "abcd" for row in range(1, 5)]
    points = [me.centre(cell) for cell in cells]

    # The analysis arrives, and is drawn, while the button is down.
    answers = []
    me.page.route("**/analysis?*", lambda route: answers.append(route), times=1)
    with me.page.expect_request("**/analysis?*"):
        me["#analyze"].check()
    me.page.evaluate("scrollTo(0, 0)")
    me.page.mouse.move(*points[0])
    me.page.mouse.down()
    until(lambda: me.page.evaluate("1") and answers)[0].continue_()
    expect(me[".heat"].first).to_be_visible()
    me.page.mouse.up()
    me.sees_stones(1)

    # All the other clicks come before the first of them is answered.
    moves = []
    me.page.route("**/move?*", lambda route: moves.append(route), times=1)
    for point in points[1:]:
        me.press_at(point)
    until(lambda: me.page.evaluate("1") and moves)[0].continue_()
    me.sees_stones(16)
    assert me.held()["moves"] == cells


def test_back_and_the_list_of_games_return_to_a_game(me):
    first = me.sit(["c3", "b4"], size=5)
    me.new_game(size=4, opponent="here")
    me.place("a1")
    me.page.go_back()
    me.sees_stones(2)
    me.place("d2")
    me.page.go_forward()
    expect(me[".cell"]).to_have_count(16)
    me.press("#show-games")
    me.press("#game-list a:has-text('5x5')")
    me.sees_stones(3)
    me.leave()
    me.visit()  # the bare address
    me.sees_stones(3)
    assert me.game == first


def test_save_undo_and_resign_act_on_what_is_shown_or_say_otherwise(me):
    me.sit(["a1", "b2", "c3", "d4"], size=5)
    me.press("#back")
    me.press("#back")
    me.sees_stones(2)
    assert len(hexzero.read_game(me.save()).stones()) == 4
    assert hexzero.read_game(me.save("#save-line")).stones() == {"a1": 0, "b2": 1}
    me.press("#resign")
    expect(me["#question"]).to_contain_text("after move 4, not the position shown")
    me.press("#no")
    expect(me["#undo"]).to_have_text("Undo to here")
    me.press("#undo")
    expect(me["#side-lines button"]).to_have_text(["3. c3", "4. d4"])
    held = me.held()
    assert (held["over"], held["moves"]) == (False, ["a1", "b2"])
    me.press("#undo")
    me.press("#resign")
    expect(me["#status"]).to_have_text("Black wins: White resigned")


def test_hexo_stays_still_under_the_pointer(me):
    me.sit(game="hexo")
    before = [me.centre(cell) for cell in ("3,0", "4,0")]
    for count, point in enumerate(before, 2):
        me.press_at(point)
        me.sees_stones(count)
        assert me.centre("3,0") + me.centre("4,0") == pytest.approx(before[0] + before[1])
    assert me.held()["moves"] == ["3,0", "4,0"]


def test_hexo_shows_and_marks_both_of_the_opponents_stones(me):
    me.sit(game="hexo", opponent="link", side=1)
    reply = me.admit_guest()
    me.place("1,0")
    for _ in range(3):
        me.press("#zoom-in")

    def answer_at_once(route):  # as a quick bot may, before the click has its answer
        route.fetch()
        reply("8,0")
        reply("16,0")
        route.fulfill(
            response=route.fetch(url=route.request.url.partition("/move")[0], method="GET")
        )

    me.page.route("**/move?*", answer_at_once, times=1)
    me.place("0,1")
    me.sees_stones(5)
    expect(me[".last"]).to_have_class(["last side0"] * 2)
    me.sees_inside(".last", "#board")
    me.place("15,0", "14,0")
    reply("-8,0")
    reply("0,-8")
    me.sees_stones(9)
    expect(me[".last"]).to_have_class(["last side0"] * 2)
    me.sees_inside(".last", "#board")


def test_dragging_and_zooming_place_no_stone(me):
    me.sit(game="hexo")
    x, y = me.centre("1,0")
    me.page.mouse.move(x, y)
    me.page.mouse.down()
    me.page.mouse.move(x + 50, y + 40, steps=3)
    me.page.mouse.up()
    assert me.centre("1,0") == pytest.approx((x + 50, y + 40), abs=1)
    panned = me["#board"].get_attribute("viewBox")
    me.page.mouse.wheel(0, 300)
    expect(me["#board"]).not_to_have_attribute("viewBox", panned)
    me.press("#zoom-fit")
    me.place("0,1")
    assert me.held()["moves"] == ["0,1"]


def test_a_game_that_is_gone_says_so(me):
    me.sit(size=4)
    me.page.goto(f"{me.address}#game=gone")
    expect(me["#notice"]).to_contain_text("no such game")
    expect(me["#board"]).to_be_hidden()
    me.new_game(size=3, opponent="here")
    expect(me["#notice"]).to_be_hidden()
    me.place("b2")


def test_a_strong_opponent_on_a_large_board_shows_its_clock(me):
    me.sit(size=26, opponent="pretrained", level="strong")
    me.hear_no_news()
    me.place("m13")
    expect(me["#status"]).to_contain_text("thinking")
    expect(me["#clock-time"]).to_have_text(re.compile(r"(?!0\.0)\d\.\d of 3 s"))
    expect(me["#clock"]).to_be_in_viewport()
    me.page.unroute_all()
    me.sees_stones(2)
    expect(me["#clock"]).to_be_hidden()
    expect(me["#situation"]).to_have_text("Your turn.")


def test_rules_are_one_click_away_and_names_match_colours(me):
    me.sit(["a1", "b2"], size=5)
    for name, side, dark in (("Black", 0, True), ("White", 1, False)):
        expect(me[f"#players .side{side}"]).to_contain_text(name)
        fill = me[f".stone.side{side}"].evaluate("stone => getComputedStyle(stone).fill")
        assert all(int(n) < 60 if dark else int(n) > 230 for n in re.findall(r"\d+", fill))
    for game, goal in (("hex", "two edges"), ("quadhex", "3 of 5"), ("hexo", "line of 6")):
        me.sit(game=game)
        expect(me["#title"]).to_have_text(traits(hexzero.new_game(game)).description)
        me.press("#show-rules")
        expect(me["#rules-text"]).to_be_in_viewport()
        expect(me["#rules-text"]).to_contain_text(goal)
        me.press("#rules .close")


def test_the_page_fits_its_screen_and_black_shows_in_dark_mode(me):
    me.page.emulate_media(color_scheme="dark")
    me.sit(text=f"(;SZ[19]PB[{'Long' * 30}];B[a1]C[{'word' * 50}](;W[b2])(;W[c3]))")
    me.press("#side-lines button")
    expect(me["#undo"]).to_have_text("Undo in line")
    spilling = """() => [document.documentElement, ...document.querySelectorAll("button, .button")]
      .filter(node => node.scrollWidth > node.clientWidth
        || node.getBoundingClientRect().right > screen.width).map(node => node.id)"""
    assert me.page.evaluate(spilling) == []

    def light(selector, part):
        style = me[selector].first.evaluate("(node, part) => getComputedStyle(node)[part]", part)
        return (sum(map(int, re.findall(r"\d+", style)[:3])) / 765) ** 2.2 + 0.05

    # Black's edges, and its share of the graph, are as dark as the page and show by their rim.
    for rim in (light(".casing", "stroke"), light("#graph", "outlineColor")):
        assert rim / light(".edge.side0", "stroke") > 7
    assert light(".cell", "fill") / light(".stone.side0", "fill") > 4.5
    me.page.emulate_media(color_scheme="light")


def test_the_move_list_follows_the_game_and_arrow_keys_need_no_focus(me):
    cells = [f"{column}{row}" for row in range(1, 13) for column in "abcdefghijkl"]
    me.leave()
    me.sit(text=" ".join(cells), size=13)
    me.sees_inside("#moves .current", "#history")
    assert me["#history"].evaluate("list => list.scrollTop") > 0
    me.page.keyboard.press("ArrowLeft")
    me.sees_stones(143)
    me["#move"].focus()
    me.page.keyboard.press("Home")
    me.page.keyboard.press("ArrowRight")
    expect(me["#moves .current"]).to_have_text("1. a1")
    me.sees_inside("#moves .current", "#history")
    me.page.keyboard.press("End")
    me.place("m13")
    expect(me["#moves .current"]).to_have_text("145. m13")
    me.sees_inside("#moves .current", "#history")


def test_an_error_clears_when_it_no_longer_holds(me):
    me.sit(["c3"], opponent="link", size=5)
    reply = me.admit_guest()
    expect(me["#invite"]).to_be_hidden()
    me.press("[data-cell=a1]")
    expect(me["#notice"]).to_have_text("It is not your turn")
    reply("b4")
    expect(me["#notice"]).to_be_hidden()
    me["#move"].fill("C3")
    me["#move"].press("Enter")
    expect(me["#notice"]).to_contain_text("occupied")
    me.place("d2")
    expect(me["#notice"]).to_be_hidden()
    me.page.route("**/api/**", lambda route: route.abort())
    expect(me["#notice"]).to_have_text("The server does not answer")
    me.page.unroute_all()
    expect(me["#notice"]).to_be_hidden()
