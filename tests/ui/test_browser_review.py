"""Bringing and studying games in a real headless browser, on a desktop and on a phone."""

import json
import re

from playwright.sync_api import expect

import hexzero

SITE_JSON = json.dumps(
    {
        "gamePosition": {
            "cells": [
                {"x": x, "y": y, "player": f"player-{player}", "moveId": number}
                for number, (x, y, player) in enumerate([(0, 0, 1), (2, -1, 2), (-1, 3, 2)], 1)
            ],
            "currentTurnPlayer": "player-1",
            "placementsRemaining": 2,
        }
    }
)


def test_a_loaded_record_is_played_on_against_a_chosen_opponent(me):
    me.sit(size=4)
    me.upload(b"(;FF[4]GM[11]SZ[5]PB[Ada]PW[pretrained];B[c3];W[b4];B[d2])")
    expect(me["#players .side1"]).to_contain_text("pretrained (in the record)")
    me.press("#back")
    me.sees_stones(2)
    me.press("#play-on")
    me.choose(opponent="heuristic")
    expect(me["#players .side1"]).to_contain_text("White · heuristic")
    me.place("a1")
    me.sees_stones(4)
    assert me.held()["moves"][:3] == ["c3", "b4", "a1"]
    me.page.go_back()
    expect(me["#moves button"]).to_have_text(["1. c3", "2. b4", "3. d2"])


def test_links_move_lists_and_site_json_open_as_text_or_as_a_file(me):
    me.sit(size=4)
    for text, title, moves in [
        (
            "https://hexworld.org/board/#7c1,c2:sd4:pe5",
            "Hex 7x7",
            "1. c2|2. swap|3. d4|4. pass|5. e5",
        ),
        ("https://trmph.com/hex/board#8,b2f6", "Hex 8x8", "1. b2|2. f6"),
        ("1. A3 2. k11", "Hex 11x11", "1. a3|2. k11"),
        ("version[1];\n1. [1,0][0,2];", "HeXO", "1. [1,0]|[0,2]"),
    ]:
        me.paste(text)
        expect(me["#moves button"]).to_have_text(moves.split("|"))
        expect(me["#title"]).to_contain_text(title)
    me.upload("https://hexworld.org/board/#6c1,e2\r\n".encode("utf-16"))
    expect(me["#moves button"]).to_have_text(["1. e2"])
    me.upload(SITE_JSON.encode())
    me.sees_stones(3)
    expect(me["#status"]).to_have_text("X to move, stone 1 of 2")


def test_a_move_list_takes_a_game_and_a_size_and_a_refusal_keeps_the_text(me):
    me.sit(size=4)
    me.paste("c2 swap l12")
    expect(me["#load-notice"]).to_contain_text("off the board")
    me["#list-game"].select_option("quadhex")
    me["#list-size"].select_option("12")
    expect(me["#load-notice"]).to_be_hidden()
    me.press("#open")
    expect(me["#title"]).to_have_text("Quadrant Hex 12x12 with swap")
    me.sees_stones(2)


def test_a_game_is_picked_from_a_collection_whose_text_stays_text(me):
    me.sit(size=4)
    me.upload(b"(;B[<b>])")
    expect(me["#notice"]).to_contain_text("<b>")
    me.upload(b"(;SZ[3];B[a1])(;SZ[5]PB[<img src=x>];B[c3];W[b4])(;SZ[7])")
    expect(me["#which option"]).to_contain_text(["3x3", "<img src=x>", "7x7"])
    me["#which"].select_option(index=1)
    me.press("#open")
    expect(me[".cell"]).to_have_count(25)
    expect(me["#players"]).to_contain_text("<img src=x>")


def test_the_hexworld_link_is_of_the_shown_position(me):
    me.sit(["c2"], size=7, swap=True)
    me.press("#swap")
    me.place("d4")
    expect(me["#hexworld"]).to_have_attribute("href", "https://hexworld.org/board/#7c1,c2:sd4")
    me.press("#first")
    me.press("#forward")
    expect(me["#hexworld"]).to_have_attribute("href", "https://hexworld.org/board/#7c1,c2")
    me.sit(game="quadhex")
    expect(me["#hexworld"]).to_be_hidden()


def test_side_lines_keep_the_main_line(me):
    main = ["1. a1", "2. b2", "3. c3"]
    me.sit(["a1", "b2", "c3"], size=5)
    me.press("#moves button >> nth=0")
    me.sees_stones(1)
    me.place("e5", "d4")
    expect(me["#situation"]).to_have_text("A side line from move 2.")
    assert hexzero.read_game(me.save("#save-line")).stones() == {"a1": 0, "e5": 1, "d4": 0}
    me.page.reload()
    expect(me["#side-lines button"]).to_have_text(["2. e5", "3. d4"])
    expect(me["#moves button"]).to_have_text(main)
    me.press("#side-lines button >> nth=1")
    me.press("#undo")
    expect(me["#side-lines button"]).to_have_text(["2. e5"])
    me.press("#last")
    me.place("e1")
    expect(me["#moves button"]).to_have_text([*main, "4. e1"])


def test_a_files_tree_is_shown_changed_and_saved(me):
    me.sit(size=4)
    me.upload(b"(;SZ[5]EV[Club];B[c3](;W[b4];W[resign])(;W[a1]C[<b>Try</b> this];B[e5]))")
    expect(me["#side-lines button"]).to_have_text(["2. a1", "3. e5"])
    me.press("#side-lines .commented")
    expect(me["#comment"]).to_have_text("<b>Try</b> this")
    me.press("#promote")
    expect(me["#moves button"]).to_have_text(["1. c3", "2. a1", "3. e5"])
    expect(me["#side-lines button"]).to_have_text(["2. b4", "White resigns"])
    expect(me["#situation"]).to_have_text("Move 2 of 3. A click starts a side line.")
    saved = "".join(me.save().read_text().split())
    assert "EV[Club]" in saved
    assert saved.endswith("(;W[a1]C[<b>Try</b>this];B[e5])(;W[b4];W[resign]))")


def test_the_graph_goes_to_a_move_and_the_best_line_is_on_the_board(me):
    me.sit(["d4", "c5", "e4", "d3"], size=7)
    me["#analyze"].check()
    expect(me["#graph .curve"]).to_have_attribute("points", re.compile(r"^(\S+ ){4}\S+$"))
    width = me.box("#graph")["width"]
    me.press("#graph", position={"x": width / 2, "y": 20})
    me.sees_stones(2)
    expect(me["#value"]).to_contain_text("Black")
    expect(me["#pv button"].nth(1)).to_be_visible()
    first, second = me["#pv button"].all_text_contents()[:2]
    for mark, cell in ((".candidate.best", first), (".pv.side1", second)):
        box, (x, y) = me.box(mark), me.centre(cell)
        assert box["x"] < x < box["x"] + box["width"] and box["y"] < y < box["y"] + box["height"]
    expect(me[".order"].first).to_have_text("2")
    me.press("#pv button >> nth=1")
    me.sees_stones(4)
    for cell in (first, second):
        expect(me[f".empty[data-cell={cell}]"]).to_have_count(0)
    assert me.held()["moves"] == ["d4", "c5", "e4", "d3"]
