"""Games as players bring them: links, lists, saved positions, collections, other character sets."""

import io
import json
import pickle
import random
import sys

import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from parsing import parse_record, parse_records

import hexzero
from hexzero.records.controller import GameController
from hexzero.records.files import format_record, read_records
from hexzero.records.links import hexworld_link

WORLD = "https://hexworld.org/board/#"

# The text, then the size, Black's stones, White's, who is to move, and who won.
HEX = {
    "swap pieces": (WORLD + "7nc1,b5:sd4f2", 7, "d4", "e2 f2", 0, None),
    "swap sides": (WORLD + "7c1,b5:Sd4", 7, "b5", "d4", 0, None),
    "pass": (WORLD + "13x13,a1:pm13", 13, "a1 m13", "", 1, None),
    "moves ahead": (WORLD + "5,a1b2,c3", 5, "a1 c3", "b2", 1, None),
    "resigned": (WORLD + "5c1,a1b2:rw", 5, "a1", "b2", 0, 0),
    "forfeited": (WORLD + "5c1,a1b2:fb", 5, "a1", "b2", 0, 1),
    "empty board": (WORLD + "9c1,", 9, "", "", 0, None),
    "in a message": (f"See [my game]({WORLD}5%2Ca2%3As). Thanks!", 5, "", "b1", 0, None),
    "no scheme": ("hexworld.org/board#5,a2", 5, "a2", "", 1, None),
    "trmph": ("http://www.trmph.com/hex/board#12,a10l1b2", 12, "a10 b2", "l1", 1, None),
    "list": ("a3 swap-pieces k11 d4", 11, "k11", "c1 d4", 0, None),
    "numbered": ("# mine\n1. A3 Swap\n2. k11, d4;\n", 11, "k11", "c1 d4", 0, None),
    "run together": ("a3k11d4", 11, "a3 d4", "k11", 1, None),
    "python list": ("['a3', 'swap', 'k11']", 11, "k11", "c1", 1, None),
    "words": ("a3 swap-sides b2 pass c3 resign", 11, "a3", "b2 c3", 0, 1),
}


@pytest.mark.parametrize("resave", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "size", "black", "white", "to_move", "winner"), HEX.values(), ids=HEX
)
def test_links_and_lists(text, size, black, white, to_move, winner, resave):
    [record] = parse_records(f"\r\n{text} \r\n".encode(resave))
    stones = dict.fromkeys(black.split(), 0) | dict.fromkeys(white.split(), 1)
    for copy in (record, *map(parse_record, (hexworld_link(record), format_record(record)))):
        state = copy.final()
        assert (state.options["size"], state.stones()) == (size, stones)
        assert (state.to_move, copy.winner()) == (to_move, winner)


def test_a_move_list_is_told_its_game():
    state = parse_record("a3 f6", size=6, game="quadhex").final()
    assert (state.game, state.options["size"], len(state.stones())) == ("quadhex", 6, 2)
    for text in ("1,0 0,2 -1,-1", "(0, 0), (1, 0), (0, 2), (-1, -1)", "[[1,0],[0,2],[-1,-1]]"):
        assert parse_record(text).moves == [(1, 0), (0, 2), (-1, -1)]


def test_the_hexworld_link_of_a_game():
    record = parse_record("(;SZ[9]RE[W+Time];B[b3];W[swap-pieces];B[e5];B[f3])")
    assert hexworld_link(record) == WORLD + "9c1,b3:se5:pf3:fb"
    assert hexworld_link(parse_record("(;SZ[5]AW[a1][b1]PL[W])")) == WORLD + "5c1,:pa1:pb1:p"
    for text in ("(;SZ[5];B[a1];AE[a1])", "(;SZ[6]RU[quadhex])", "version[1];"):
        with pytest.raises(hexzero.InputError, match="HexWorld"):
            hexworld_link(parse_record(text))


def site_json(cells, to_move, left):
    cells = [{"x": x, "y": y, "player": f"player-{p}", "moveId": n} for n, x, y, p in cells]
    position = {"cells": cells, "currentTurnPlayer": f"player-{to_move}"}
    return json.dumps({"name": "(;x)", "gamePosition": position | {"placementsRemaining": left}})


def test_the_sites_positions():
    shuffled = [(4, -1, 3, 2), (2, 2, -1, 1), (1, 0, 0, 2), (3, 1, 1, 1)]
    record = parse_record(site_json(shuffled, 2, 1))
    assert record.moves == [(2, -1), (1, 1), (-1, 3)] and record.spell((2, -1)) == "2,-1"
    assert (record.final().to_move, record.final().stones_left) == (0, 1)
    # Stones that no game leads to are a set-up position.
    state = parse_record(site_json([(1, 0, 0, 1), (2, 1, 0, 1), (3, 30, 0, 2)], 2, 1)).final()
    assert state.stones() == {(0, 0): 0, (1, 0): 0, (30, 0): 1}
    assert (state.to_move, state.stones_left) == (1, 1)
    assert parse_record(site_json(shuffled, 1, 2)).final().to_move == 1


@pytest.mark.parametrize(
    ("codec", "label", "name"),
    [
        ("cp932", "Shift_JIS", "表ゾ能"),  # second bytes that are \ and ] in ASCII
        ("gbk", "GB2312", "李镕"),  # GBK under its usual label
        ("gbk", "GBK", "誠乚"),
        ("big5", "Big5", "許功"),
        ("cp1251", "windows-1251", "Иван"),
        ("latin-1", "ISO-8859-1", "Åsa"),
        ("latin-1", "", "Noël"),
        ("utf-8", "", "小明"),
        ("utf-8", "no-such-set", "小明"),
        ("utf-16", "Shift_JIS", "表ゾ能"),
        ("utf-8-sig", "GBK", "小明"),
    ],
)
def test_character_sets(codec, label, name):
    text = f"(;SZ[5]PB[{name}]{f'CA[{label}]' * bool(label)};B[a1]C[{name}];W[b2])"
    record = parse_record(text.encode(codec))
    assert (record.names[0], record.moves) == (name, ["a1", "b2"])


def test_each_game_of_a_collection_has_its_own_character_set():
    sets = "Shift_JIS", "UTF-8", "Big5"
    data = b"\n".join(f"(;FF[4]CA[{name}]PB[功];B[a1])".encode(name) for name in sets)
    assert [record.names[0] for record in parse_records(data)] == ["功"] * 3


GOLEM = "(;FF[4]EV[null]PB[a]PW[c;]]SZ[7]RE[W]SO[https://www.littlegolem.net];W[aa];B[bb])"
COLLECTIONS = {
    "sgf": f"(;SZ[3];B[a1](;W[b1])(;W[c1]))\nRound 2\n{GOLEM}{GOLEM}(;SZ[5];B[a1])",
    "htttx": "version[1];\n1. [1,0][2,0];\n" * 3 + "\nname[b]version[1];1. [1,1];",
    "links": "".join(f"{WORLD}5,{moves}\n" for moves in ("a1a2", "b1b2", "c1c2", "d1")),
    "json": "[" + ",".join(
        site_json([(1, 0, 0, 1), (2, 1, 0, 2), (3, 2, 0, 2)][:n], *turn)
        for n, turn in [(3, (1, 2))] * 3 + [(2, (2, 1))]
    ) + "]",
}  # fmt: skip


@pytest.mark.parametrize("text", COLLECTIONS.values(), ids=COLLECTIONS)
def test_collections(text, tmp_path, caplog):
    (path := tmp_path / "games").write_text(text)
    assert [len(record.moves) for record in read_records(path)] == [2, 2, 2, 1]
    assert len(hexzero.read_record(path, pick=4).moves) == 1 and not caplog.text
    assert len(hexzero.read_record(path).moves) == 2 and "holds 4 games" in caplog.text
    with pytest.raises(hexzero.InputError, match="no game 5: it holds 4"):
        hexzero.read_record(path, pick=5)


def test_a_broken_game_leaves_the_others_of_a_collection_open(tmp_path):
    (path := tmp_path / "games.sgfs").write_text("(;B[a1])\n(;B[a1];W[a1])\n(;B[c3])\n(;B[")
    assert hexzero.read_record(path, pick=3).moves == ["c3"]
    with pytest.raises(hexzero.InputError, match=r"games.sgfs: game 2: line 2, move 2"):
        read_records(path)
    with pytest.raises(hexzero.InputError, match=r"game 4: line 4: .*cut short"):
        hexzero.read_record(path, pick=4)


def test_a_game_comes_from_a_file_a_string_or_standard_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("c2 f6".encode("utf-16"))))
    (tmp_path / "a1").write_text("c2 f6")
    for source in ("-", "a1", "c2 f6", WORLD + "11,c2f6", f"(;C[{'x' * 5000}];B[c2];W[f6])"):
        assert hexzero.read_game(source).stones() == {"c2": 0, "f6": 1}
    for missing in ("g1.sgf", "a1/b2", "notes", tmp_path / "c2"):
        with pytest.raises(hexzero.InputError, match="cannot read"):
            hexzero.read_game(missing)


TURNS = "1. [1,0][0,1];"
RESULTS = [
    ("(;RE[W+Resign];B[a1])", 1, "White wins: Black resigned"),
    ("(;RE[b+t];B[a1])", 0, "Black wins: White ran out of time"),
    ("(;RE[B+Forfeit];B[a1])", 0, "Black wins: White forfeited"),
    ("(;RE[W+];B[a1])", 1, "White wins"),
    ("(;RE[Draw];B[a1])", None, "Drawn by agreement"),
    ("(;RE[Void];B[a1])", None, "White to move"),
    ("(;RE[?];B[a1])", None, "White to move"),
    (GOLEM, 1, "White wins"),
    # RE names the player in PB, who holds the white stones after swapping sides.
    ("(;PB[Ann]RE[B+T];B[a1];W[swap-sides];W[b2])", 1, "White wins: Black ran out of time"),
    ("(;RE[B+];B[a1];W[b1];B[resign])", 1, "White wins: Black resigned"),
    ("(;SZ[2]RE[W+R];B[a1];W[b1];B[a2])", 0, "Black wins"),
    ("endreason[time]winner[circle];" + TURNS, 1, "O wins: X ran out of time"),
    ("endreason[resign]winner[cross];" + TURNS, 0, "X wins: O resigned"),
    ("winner[cross];" + TURNS, 0, "X wins"),
    ("endreason[draw];" + TURNS, None, "Drawn by agreement"),
    ("endreason[win]winner[cross];" + TURNS, None, "X to move, stone 1 of 2"),
]


@pytest.mark.parametrize(("text", "winner", "status"), RESULTS)
def test_a_result_in_the_header_is_read_and_saved(text, winner, status):
    record = parse_record(text)
    for copy in (record, parse_record(format_record(record))):
        game = GameController(copy)
        assert (copy.winner(), game.status()) == (winner, status)
        assert copy.over == (game.to_move is None) == ("to move" not in status)
        copy.truncate(0)
        assert not copy.over


def test_a_swap_followed_by_a_pass():
    record = parse_record("(;SZ[7];B[c5];W[swap-pieces];B[];W[a1];B[b2])")
    as_released = "(;AP[hexzero:1]SZ[7]RU[swap];B[c5];W[swap-pieces];PL[W];W[a1];B[b2])"
    assert ";B[pass];W[a1]" in format_record(record)
    for copy in (record, parse_record(format_record(record)), parse_record(as_released)):
        assert copy.final().stones() == {"e3": 1, "a1": 1, "b2": 0}


@given(st.integers(0, 10**6))
def test_edited_games_survive_a_round_trip(seed):
    rng, game = random.Random(seed), GameController(ref.variant("hex-swap"))
    for _ in range(rng.randrange(7)):
        side, stones = game.state.to_move or 0, game.state.stones()
        cell = rng.choice([c for c in ref.variant("hex-swap").legal_moves() if c not in stones])
        if game.state.is_legal("swap") and rng.random() < 0.7:
            game.enter(side, "swap")
        elif rng.random() < 0.2:
            game.set_position(stones | {cell: rng.randrange(2)}, rng.randrange(2))
        else:
            game.enter(side ^ (rng.random() < 0.2), rng.choice([cell, cell, "pass"]))
    for text in (format_record(game.record), hexworld_link(game.record)):
        back = parse_record(text).final()
        assert (back.stones(), back.to_move) == (game.state.stones(), game.state.to_move), text


def test_a_record_speaks_in_its_files_frame_and_numbers():
    record = pickle.loads(pickle.dumps(parse_record("1. [2,1][1,0];2. [0,1][0,2];3. [0,3];")))
    assert [record.spell(move) for move in record.moves[:2]] == ["[2,1]", "[1,0]"]
    assert record.parse("2,1") == record.parse("[2,1]") == record.moves[0] == (3, -1)
    assert [record.number(ply) for ply in range(6)] == [1, 1, 2, 2, 3, 3]
    assert [record.plies_through(turn) for turn in range(4)] == [0, 2, 4, 5]
    with pytest.raises(ValueError, match=r"illegal move \[2,1\]: .*occupied"):
        GameController(record).play((3, -1))
    record = parse_record("a1 swap-sides b2 pass c3")
    assert [record.number(ply) for ply in range(4)] == [1, 3, 5, 6]
    assert [record.plies_through(number) for number in range(6)] == [0, 1, 1, 2, 2, 3]
    assert [record.through(n).final().to_move for n in range(6)] == [0, 1, 1, 0, 1, 0]
    with pytest.raises(hexzero.InputError, match="no move 6: the game has 5"):
        record.through(6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WORLD + "11x9c1,a1", "11x9, and only square"),
        (WORLD + ",a1", "names no board size"),
        (WORLD + "5c1\ta1b2", "a comma alone"),
        (f'"{WORLD}5c1","a1b2"', "a comma alone"),
        (WORLD + "5c1, a1b2", "a comma alone"),
        (f"a1b2,{WORLD}5c1", "must follow it"),
        ((WORLD + "5c1,a2:sb2").upper(), "in capitals"),
        (WORLD + "5,a1:qb2", "move 2 of the link"),
        (WORLD + "5,a1f1", "move 2: .*off the board$"),
        (WORLD + "5,a1b1:s", "move 3: .*swap"),
        ("https://www.littlegolem.net/jsp/game/game.jsp?gid=1", "never fetched"),
        ("a1 m13", "move 2: .*off the board.*names no size"),
        ("a1 b2\nc3 oops", "line 2: 'oops' is not a move"),
        ("a1 resign b2", "move 3: the game is over"),
        ("a1 b1 swap-sides", "move 3: swap is only"),
        ("a1 1,2", "cells such as c2, or else"),
        ("1,0 40,0", "stone 2: .*out of range"),
        ("pass " * 5000, "more than 4000"),
        (site_json([(1, 0, 0, 1), (2, 0, 0, 2)], 2, 1), "share a cell"),
        (site_json([(1, 0, 0, 3)], 2, 1), "cells.0.player"),
        (site_json([(1, 10**30, 0, 1)], 2, 2), "a stone's q"),
        (site_json([], 1, 1)[:-3], "JSON is broken"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_broken_source_names_its_fault(text, cause):
    with pytest.raises(hexzero.InputError, match=cause):
        parse_records(text)


def test_mutated_sources_are_read_or_refused():
    rng, read = random.Random(0), 0
    texts = [*(row[0] for row in (*HEX.values(), *RESULTS)), *COLLECTIONS.values(), "1,0 (0,2)"]
    for _ in range(6000):
        data, donor = bytearray(rng.choice(texts).encode()), rng.choice(texts).encode()
        at, start = rng.randrange(len(data)), rng.randrange(len(donor))
        data[at : at + rng.randrange(4)] = rng.choice([donor[start : start + 5], rng.randbytes(1)])
        try:
            read += len(parse_records(bytes(data)))
        except hexzero.InputError:
            continue
    assert read > 1000
