"""Records in each dialect. The samples are invented, with the traits of real files."""

import json
import random

import pytest
import reference as ref
from hypothesis import given
from hypothesis import strategies as st
from parsing import parse_record

import hexzero
from hexzero.records.controller import GameController
from hexzero.records.files import format_record

GOLEM = "(;FF[4]EV[null]PB[a\\b]PW[c;]]SZ[7]RE[B]GC[game #1]SO[https://www.littlegolem.net]"

# The record, then Black's stones, White's, who is to move, and who resigned.
SGF = {
    "plain": ("(;FF[4]GM[11]SZ[7];B[c2];W[d4])", "c2", "d4", 0, None),
    "pieces": ("(;SZ[7];B[c2];W[swap-pieces];B[d4])", "d4", "b3", 1, None),
    "pieces meaning sides": ("(;SZ[7];B[c2];W[swap-pieces];W[d4])", "c2", "d4", 0, None),
    "old hexgui": ("(;AP[HexGui:1.0.]SZ[7];B[c2];W[swap-pieces])", "c2", "", 1, None),
    "new hexgui": ("(;AP[HexGui:0.10.GIT]SZ[7];B[c2];W[swap-pieces])", "", "b3", 0, None),
    "twogtp": ("(\n;US[twogtp.py]SZ[7]\n;B[c2]\n;W[swap-pieces]\n;W[resign]\n)", "c2", "", 1, 1),
    "benzene": ("(;AP[Hex-benzene:0.1];B[c2]BL[0];BL[9]W[SWAP];BL[9]W[f6])", "c2", "f6", 0, None),
    "little golem": (GOLEM + ";W[ad];B[swap];W[eg];B[resign])", "e7", "d1", 1, 1),
    "setup": ("(;SZ[7:7];AB[a1][b2]AW\n[c3];AE[a1]AW[b2]PL[W])", "", "b2 c3", 1, None),
    "variations": (
        "(;SZ[7];B[a1]C[x\\]\\\n;(y)](;W[b2](;B[c3])(;B[d4]))(;W[e5]))(;B[f6])",
        "a1 c3",
        "b2",
        1,
        None,
    ),
    "one colour": ("(;SZ[7];;W[a1];W[b1];B[pass])", "", "a1 b1", 1, None),
    "after a win": ("(;SZ[2];B[a1];W[b1];B[a2];W[b2])", "a1 a2", "b1 b2", None, None),
    "empty": ("(;)", "", "", 0, None),
}

# The record, then its stones after the origin in the engine's frame.
HTTTX = {
    "v1": ("version[1];\n1. [2,1][-1,2];\n2. [0,1][2,-1]!!;", [(3, -1), (1, -2), (1, -1), (1, 1)]),
    "no header": ("1. [1, 0] [ 2,0 ];2.[3,0];", [(1, 0), (2, 0), (3, 0)]),
    "opaque values": (
        "name[1. [5,5]timecontrol[Fischer 60+5]site[(;];\n1. [1,0][2,0];",
        [(1, 0), (2, 0)],
    ),
    "no turns": ("version[1];", []),
    "v2": (
        "version[2];1. [1,0]{@900:%-12}<1,1:#X>[2,0] "
        "(1. [3,0][4,0]; 2. [5,0][/] (2. [6,0][/];););2. [4,0][/];",
        [(1, 0), (2, 0), (4, 0)],
    ),
}

RESAVED = {
    "as is": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "upper case": lambda text: text.upper().encode(),
    "spaces": lambda text: text.replace(";B[", " ; B [ ").replace("];", "] ;\t").encode(),
    "latin-1 ahead": lambda text: f"René's game (round 1), 3. place:\n{text}\n\n".encode("latin-1"),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize(("text", "black", "white", "to_move", "resigned"), SGF.values(), ids=SGF)
def test_sgf_dialects(text, black, white, to_move, resigned, resave):
    record = parse_record(resave(text))
    for state in (record.final(), parse_record(format_record(record)).final()):
        assert state.stones() == dict.fromkeys(black.split(), 0) | dict.fromkeys(white.split(), 1)
        assert (state.to_move, record.resigned) == (to_move, resigned)


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize(("text", "moves"), HTTTX.values(), ids=HTTTX)
def test_htttx_dialects(text, moves, resave):
    assert parse_record(resave(text)).moves == moves


def test_htttx_setup():
    record = parse_record("version[2];\no [0,0] : x [1,0][2,1];\n1. [0,1][/];")
    for state in (record.final(), parse_record(format_record(record)).final()):
        assert state.stones() == {(0, 0): 1, (1, 0): 0, (3, -1): 0, (1, -1): 1}


def test_names():
    assert parse_record(GOLEM + ")").names == ("a\\b", "c;]")
    assert parse_record("(;PB[Åsa]PW[Bo];B[a1];W[swap-sides])".encode("latin-1")).names == (
        "Bo",
        "Åsa",
    )


@given(
    st.sampled_from(list(ref.VARIANTS)),
    st.integers(0, 10**6),
    st.text(st.characters(categories=["L", "P", "S"])),
)
def test_games_survive_a_round_trip(key, seed, name):
    rng, game = random.Random(seed), GameController(ref.variant(key))
    while game.to_move is not None and rng.random() > 0.02:
        moves = game.state.legal_moves()
        game.play(moves[-1] if rng.random() < 0.3 else rng.choice(moves))
    if game.to_move is not None and seed % 2:
        game.resign(rng.randrange(2))
    game.record.names = name, "other"
    back = parse_record(format_record(game.record, details=True).encode())
    assert (back.moves, back.resigned) == (game.record.moves, game.record.resigned)
    assert (back.final().stones(), back.final().to_move) == (
        game.state.stones(),
        game.state.to_move,
    )
    assert (back.start.game, back.winner()) == (game.state.game, game.record.winner())
    assert back.names[0] == name or game.state.game == "hexo"


def test_htttx_is_written_as_the_site_wants_it():
    record = hexzero.Record(hexzero.new_game("hexo"), [(3, -1), (1, 0), (0, 1)], names=("a", "b"))
    assert format_record(record, details=False) == "version[1];\n1. [2,1][1,0];\n2. [1,-1];\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no game was found"),
        ("(;SZ[28:5];B[ab3])", "28x5, and only square"),
        ("(;SZ[40])", "size must be"),
        ("(;GM[1]SZ[19];B[pd])", "is not Hex"),
        (GOLEM.replace("null", "havannah.ld") + ")", "not of Hex"),
        (GOLEM + ";W[ad];B[", "move 2"),
        ("(;SZ[5]\n;B[a1]\n;W[a1])", "line 3, move 2: .*occupied"),
        ("(;SZ[5];B[a1];W[f1])", "move 2: .*off the board"),
        ("(;SZ[5];B[a1];W[b1];B[swap-pieces])", "move 3: .*swap"),
        ("(;SZ[5]\n;B[a1", "line 2: .*cut short"),
        ("(;SZ[5];B;W[a1])", "has no value"),
        ("(;C[]" + "(" * 20_000, "nested more than"),
        ("(" + ";" * 5000 + ")", "more than 4000 nodes"),
        (" " * (5 << 20), "larger than the limit"),
        ("version[3];", "version '3'"),
        (
            "version[1];\n1. [1,0][2,0];\n2. [1,0][3,0];",
            r"line 3, turn 2: illegal move \[1,0\]: .*occupied",
        ),
        ("version[1];\n1. [1,0][50,0];", "turn 1: .*out of range"),
        ("version[1];1. [1,0];2. [2,0][3,0];", "only the last turn"),
        ("version[1];1. [1,0][2,0];3. [4,0][3,0];", "turn 2: it is numbered 3"),
        ("version[1];1. [1,0][2,0][3,0];", "third stone"),
        ("version[1];1. [1,0][2,", "unexpected text"),
        ("version[2];1. [1,0][2,0]" + "(" * 20_000, "nesting"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_record_names_its_fault(text, cause):
    with pytest.raises(hexzero.InputError, match=cause):
        parse_record(text)


def test_mutated_records_are_read_or_refused():
    rng = random.Random(0)
    samples = [entry[0].encode() for entry in (*SGF.values(), *HTTTX.values())]
    read = 0
    for _ in range(20_000):
        data = bytearray(rng.choice(samples))
        for _ in range(rng.randint(1, 3)):
            donor, at = rng.choice(samples), rng.randrange(len(data) + 1)
            start = rng.randrange(len(donor))
            data[at : at + rng.randrange(4)] = rng.choice(
                [donor[start : start + rng.randrange(12)], rng.randbytes(1)]
            )
        try:
            record = parse_record(bytes(data))
        except hexzero.InputError:
            continue
        read += 1
        assert parse_record(format_record(record)).final().stones() == record.final().stones()
    assert read > 2000


def test_records_written_by_version_1_still_open():
    folder = ref.DATA / "records-v1"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        state = hexzero.read_game(folder / name)
        assert [state.game, len(state.stones()), state.winner] == expected


@pytest.mark.parametrize(
    ("name", "text", "best"),
    [
        ("won.sgf", "(;SZ[3];B[a1];W[c1];B[a2];W[c2])", ["a3"]),
        (
            "won.htttx",
            "version[1];1.[0,1][0,3];2.[1,0][2,0];3.[3,3][-3,3];4.[3,0][4,0];5.[-1,0][0,5];",
            [[5, 0]],
        ),
    ],
)
def test_analyze(cli, tmp_path, name, text, best):
    (path := tmp_path / name).write_text(text)
    result = json.loads(
        cli("analyze", path, "--json", "--simulations", 8, "--plot", tmp_path / "a.png")[1]
    )
    assert (result["proven"], result["value"]) == ("win", 1) and result["best_move"] in best
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "next" in cli("analyze", path, "--simulations", 2)[1]
    assert "gives no values" in cli("analyze", path, "--player", "heuristic")[0]
    assert "cannot read" in cli("analyze", tmp_path / "missing.sgf")[0]


def test_analyze_marks_a_thrown_away_win(cli, tmp_path):
    (path := tmp_path / "g.sgf").write_text(
        "(;SZ[3];B[b1];W[a3];B[c1];W[b3];B[c2];W[a1];B[a2];W[c3])"
    )
    for player in ("pretrained", "uct:3000"):
        result = json.loads(cli("analyze", path, "--json", "--player", player)[1])
        assert result["moves"][6]["blunder"] and not result["moves"][7]["blunder"]
        assert (result["winner"], result["best_move"]) == (1, None)
