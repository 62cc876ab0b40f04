"""Many games in a file: sites' archives, lists with a game to a line, broken and huge ones."""

import json
import random

import pytest
from parsing import parse_record, parse_records

import hexzero
from hexzero.records import text as record_text
from hexzero.records.files import format_record, parse_collection


def playhex(moves, winner, outcome, size=5):
    clock = {"family": "fischer", "options": {"initialTime": 300000}}
    game = {"id": "1", "boardsize": size, "moves": moves, "timeControl": clock, "allowSwap": True}
    return game | {"playerRed": "Ré", "playerBlue": "Bo", "winner": winner, "outcome": outcome}


def finished(cells, winner, reason, ids="abbaabbaabbaabb"):
    moves = [
        {"moveNumber": n + 1, "playerId": ids[n], "x": x, "y": y} for n, (x, y) in enumerate(cells)
    ]
    players = [{"playerId": "b", "displayName": "Bo"}, {"playerId": "a", "displayName": "Ann"}]
    result = {"winningPlayerId": winner, "reason": reason}
    return {"id": "g", "players": players, "gameResult": result, "moves": moves[::-1]}


SIX = [
    (0, 0),
    (0, 2),
    (1, 2),
    (1, 0),
    (2, 0),
    (-2, 3),
    (3, 3),
    (3, 0),
    (4, 0),
    (0, 4),
    (1, 4),
    (5, 0),
]


def test_playhex_archive():
    games = [
        playhex("b3 swap-pieces d4", "blue", "resign", size=7),
        playhex("c3 a1 c2 a2 c1 a3 c4 a4 c5", "red", "path"),
        playhex("", "red", "time"),
    ]
    swapped, won, empty = parse_records(json.dumps(games, indent=1))
    assert swapped.final().stones() == {"c2": 1, "d4": 0} and swapped.names == ("Ré", "Bo")
    assert (swapped.start.options["size"], swapped.resigned, swapped.ending) == (7, 0, "resign")
    assert (won.final().winner, won.resigned, won.start.options["swap"]) == (0, None, True)
    assert (empty.moves, empty.winner(), empty.ending) == ([], 0, "time")


@pytest.mark.parametrize(
    ("stones", "winner", "reason", "result"),
    [
        (12, "a", "six-in-a-row", (0, None, "resign")),
        (5, "b", "surrender", (1, 0, "resign")),
        (5, "a", "timeout", (0, 1, "time")),
        (5, "a", "six-in-a-row", (None, None, "resign")),
        (5, None, "draw-agreement", (None, None, "draw")),
        (0, None, "terminated", (None, None, "resign")),
    ],
)
def test_the_hexo_sites_finished_games(stones, winner, reason, result):
    record = parse_record(json.dumps(finished(SIX[:stones], winner, reason)))
    for copy in (record, parse_record(format_record(record))):
        assert (copy.moves, copy.frame) == (SIX[1:stones], "engine")
        assert (copy.winner(), copy.resigned, copy.ending) == result
        assert copy.names == ("Ann", "Bo") or not stones


def test_a_finished_game_whose_stones_are_out_of_turn_is_refused():
    with pytest.raises(hexzero.InputError, match="move 3: it is the other player's turn"):
        parse_record(json.dumps(finished(SIX[:4], "a", "surrender", ids="abab")))


@pytest.mark.parametrize(
    ("text", "lengths", "warning"),
    [
        ("c2 f6 h4 d8 e3\n\n# more\na3 g5 d7 i3 b9\nk4 e8 f2\n", [5, 5, 3], "a game to a line"),
        ("1. c2 f6 h4\n2. a3 g5 d7", [3, 3], "a game to a line"),
        ("1,0 2,0 3,0\n0,1 0,2 0,3", [3, 3], "a game to a line"),
        ("c2 f6 h4\nc2 g5 d7", [3, 3], ""),
        ("1. c2 f6\n1. a3 g5", [2, 2], ""),
        ("c2 f6\nc2 g5", [2, 2], "they are not one: move 3"),
        ("c2 f6\nh4 d8\ne3", [5], "read as one"),
        ("1. c2 f6 2. h4 d8\n3. e3 a3 4. g5", [7], ""),
        ("c2\nswap\nf6", [3], ""),
        (" k1 ".join(["a1", "\n".join(f"a{n} j{n}" for n in range(2, 11)) + " a11"]), [21], ""),
        ("1,0 2,0 8,0\n16,0 17,0 18,0", [6], ""),
    ],
)
def test_a_move_list_has_a_game_to_a_line_or_one_game(text, lengths, warning, caplog):
    assert [len(record.moves) for record in parse_records(text)] == lengths
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


GOLEM = "(;FF[4]EV[null]PB[a(]PW[c;]]SZ[7]RE[W]SO[https://www.littlegolem.net];W[aa];B[bb])"
GAMES = {
    "sgf": "(;FF[4]GM[11]SZ[5]PB[Åsa];B[a1]C[so (far)]\n(;W[b1])\n(;W[c1]))",
    "little golem": GOLEM,
    "htttx": "version[1]playercross[Åsa];\n1. [1,0][2,0];",
    "playhex": json.dumps(playhex("a1 b1", "red", "time")),
    "hexo site": json.dumps(finished(SIX[:3], "a", "timeout")),
}


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_a_game_that_is_cut_anywhere_costs_no_other_game(game):
    whole = format_record(parse_record(game))
    for cut in range(game.index(";") + 1 if "version" in game else 8, len(game)):
        first, broken, *rest = parse_collection("\n".join([game, game[:cut], game, game]))
        assert all(isinstance(record, hexzero.Record) for record in rest), (game[:cut], rest)
        assert [format_record(record) for record in (first, *rest)] == [whole] * 3, game[:cut]
        assert isinstance(broken, hexzero.InputError) or "version" in game


def test_merged_games_with_roots_among_their_variations_are_one_tree():
    [record] = parse_records("(;FF[4]SZ[5];B[a1](;FF[4]SZ[5];W[b1])(;FF[4]SZ[5];W[c1]))")
    assert record.moves == ["a1", "b1"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "shift_jis"])
@pytest.mark.parametrize("kind", ["sgf", "htttx", "json", "list", "link"])
def test_the_size_limit_is_for_one_game(kind, codec, monkeypatch):
    monkeypatch.setattr(record_text, "MAX_BYTES", 600)
    rng = random.Random(0)
    names = ["表ゾ" * rng.randrange(1, 20) for _ in range(150)]
    if codec == "shift_jis" and kind != "sgf":
        names = [f"n{len(name)}" for name in names]
    game = {
        "sgf": lambda name: f"(;FF[4]CA[{codec}]PB[{name}];B[a1]\r\n(;W[b1])(;W[c1]))",
        "htttx": lambda name: f"playercross[{name}];\r\n1. [1,0][2,0];",
        "json": lambda name: json.dumps(
            {"boardsize": 5, "playerRed": name, "moves": "a1 b1"}, ensure_ascii=False
        ),
        "list": lambda name: f"1. a1 b1 # {name}",
        "link": lambda name: f"{name} hexworld.org/board/#5,a1b1",
    }[kind]
    texts = [*map(game, names[:70]), game("x" * 700), *map(game, names[70:])]
    games = list(parse_collection("\r\n".join(texts).encode(codec)))
    middle = games.pop(70)
    assert "larger than the limit" in str(middle) or kind == "link"
    assert [len(record.moves) for record in games] == [2] * 150
    assert [record.names[0] for record in games] == names or kind in ("list", "link")


@pytest.mark.parametrize("codec", ["utf-8", "latin-1", "utf-16"])
@pytest.mark.parametrize("name", ["José", "Ærø", "Müller"])
def test_a_comment_cannot_choose_the_character_set(name, codec):
    comment = '<meta charset="koi8-r"> <?xml encoding="koi8-r"?> coding: koi8-r'
    assert parse_record(f"(;C[{comment}]PB[{name}];B[a1])".encode(codec)).names[0] == name


def test_any_text_survives_a_save():
    rng = random.Random(0)
    blocks = [(0x21, 0x7F), (0xA1, 0x100), (0x400, 0x460), (0x4E00, 0x9FA0), (0x1F600, 0x1F640)]
    for _ in range(300):
        span = rng.sample(blocks, 2)
        name = "".join(chr(rng.randrange(*rng.choice(span))) for _ in range(rng.randrange(1, 30)))
        for game in ("hex", "hexo"):
            record = hexzero.Record(hexzero.new_game(game), names=(name, "CA[koi8-r]"))
            assert parse_record(format_record(record).encode()).names == record.names


def test_a_tree_with_no_character_set_does_not_take_its_neighbours():
    trees = [("CA[ISO-8859-1]", "latin-1"), ("", "utf-8"), ("CA[UTF-8]", "utf-8"), ("", "latin-1")]
    data = b"".join(f"(;FF[4]{label}PB[José])".encode(codec) for label, codec in trees)
    assert [record.names[0] for record in parse_records(data)] == ["José"] * 4
    # These bytes are UTF-8 as well.
    assert parse_record("(;CA[GBK]PB[毛])".encode("gbk")).names[0] == "毛"
