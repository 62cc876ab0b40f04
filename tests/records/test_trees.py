"""A record is a tree: nothing in it is lost by reading, writing, annotating or editing."""

import copy
import json
import pickle
import random
import re
from contextlib import suppress

import pytest
import reference as ref
from parsing import parse_record

import hexzero
from hexzero import GameTree, InputError, Record
from hexzero.records.controller import GameController
from hexzero.records.files import format_record
from hexzero.records.tree import ROOT, Node

STUDY = r"""(;FF[4]GM[11]SZ[5]PB[Ann]PW[Bo]DT[2026-01-02]RU[club rules]RE[W+Time]C[a \] b]
;B[b2]BL[59.5]C[start
(;here)](;W[swap-sides];W[c3]LB[a1:x][a2:y];B[pass];W[d4])(;W[a1]BM[1](;B[a2])(;B[resign])))"""
HEXO_STUDY = """version[2]name[Cup]playercross[Ann]timecontrol[60+5]endreason[time]winner[cross];
1. [1,0]{@900:%-12}<1,1:#X>[2,0]{#3} (1. [3,0][4,0]; 2. [5,0][/] (2. [6,0][/];);) (1. [1,0][0,1];);
2. [4,0][/];
"""
TEXTS = [
    "",
    "",
    "plain",
    "a]b[c\\d",
    "(;SZ[5];B[a1])",
    "two\nlines ",
    "100% 小明 é",
    "%5D;",
    "x[1];",
]


def shape(tree):
    """Every line with all that is said along it, with no ids."""
    return [
        (
            len(tree.path(index)),
            index == tree.end,
            *(node := tree.nodes[index]).step,
            node.comment,
            node.properties,
        )
        for index in tree.walk()
    ]


def lines(tree):
    leaves = (index for index in tree.walk() if not tree.nodes[index].children)
    return [[tree.nodes[index].move for index in tree.path(leaf)[1:]] for leaf in leaves]


def resaved(tree):
    return GameTree(parse_record(format_record(tree.record()).encode()))


def random_step(rng, game):
    state, is_hex = game.state, game.state.game != "hexo"
    side, chance = state.to_move, rng.random()
    if chance < 0.08:
        ending = rng.choice(["resign", "time", "forfeit", "unknown", "draw"])
        return Node(ending, None if ending == "draw" else rng.randrange(2))
    moves = state.legal_moves()
    if is_hex and chance < 0.16:
        return Node("swap-sides" if len(state.stones()) == 1 else "pass", side)
    if is_hex and chance < 0.22:
        return Node(setup={moves[0]: rng.choice([0, 1, None])}, to_move=rng.choice([0, 1, None]))
    if is_hex and chance < 0.26:
        return Node(moves[0], 1 - side)
    return Node(moves[-1] if chance < 0.5 else rng.choice(moves), side)


def random_tree(key, seed):
    rng, start = random.Random(seed), ref.variant(key)
    if start.game == "hexo" and rng.random() < 0.3:
        start = start.with_stones({(0, 0): 1, (1, 0): 0, (0, 1): 0}, rng.randrange(2))
    names = rng.choice(TEXTS).strip(), rng.choice(TEXTS).strip()
    frame = rng.choice(["engine", "htttx"]) if start.game == "hexo" else "engine"
    tree = GameTree(Record(start, names=names, frame=frame))
    for _ in range(rng.randrange(7)):
        game = GameController(tree.line(at := rng.choice(list(tree.nodes))))
        for _ in range(rng.randrange(1, 8)):
            if game.to_move is not None:
                game.take(node := random_step(rng, game))
                at = tree.reach(at, node)
    for index, node in tree.nodes.items():
        if start.game != "hexo":
            node.comment = rng.choice(TEXTS)
            node.properties = rng.choice([{}, {"XY": [rng.choice(TEXTS), "2"], "BL": ["1"]}])
        elif index == ROOT or node.is_play:
            node.comment = rng.choice(TEXTS)
            marks = {"clock": ["@9"], "evaluation": ["%-3"], "marks": ["1,1:$A"], "threats": ["!!"]}
            held = {"platform": ["a [b"]} if index == ROOT else marks
            node.properties = {name: held[name] for name in held if rng.random() < 0.3}
    tree.end_at(rng.choice(list(tree.nodes)))
    return tree


@pytest.mark.parametrize("key", ref.VARIANTS)
def test_random_trees_survive_a_round_trip(key):
    for seed in range(120):
        tree = random_tree(key, seed)
        stored = GameTree.from_json(tree.to_json())
        assert vars(stored) | {"start": stored.start.key} == vars(tree) | {"start": tree.start.key}
        back, text = resaved(tree), format_record(tree.record())
        assert (shape(back), back.names, back.frame) == (shape(tree), tree.names, tree.frame), text
        assert format_record(back.record()) == text
        for ours, theirs in zip(tree.walk(), back.walk(), strict=True):
            a, b = tree.line(ours), back.line(theirs)
            assert (a.final().stones(), a.winner()) == (b.final().stones(), b.winner())


@pytest.mark.parametrize("key", ["hex-swap", "quadhex", "hexo"])
def test_whatever_is_done_to_a_record_is_saved_and_costs_no_line(key):
    for seed in range(150):
        tree, rng = random_tree(key, seed), random.Random(seed)
        game = GameController(tree.record())
        for _ in range(rng.randrange(5)):
            if rng.random() < 0.3:
                game = GameController(game.record.through(rng.randint(0, game.record.last_number)))
            elif game.to_move is not None:
                game.take(random_step(rng, game))
        ours, back = game.record, parse_record(format_record(game.record))
        assert [state.stones() for state in back.positions()] == [
            state.stones() for state in ours.positions()
        ]
        assert (back.movers(), back.final().to_move) == (ours.movers(), ours.final().to_move)
        for name in ("moves", "skips", "names", "resigned", "ending"):
            assert getattr(back, name) == getattr(ours, name), (seed, name)
        count, here = len((saved := GameTree(back)).nodes), {ROOT: ROOT}
        for index in list(tree.walk())[1:]:
            here[index] = saved.reach(here[tree.nodes[index].parent], tree.nodes[index].copy())
        assert len(saved.nodes) == count


def test_an_sgf_study_is_kept(tmp_path):
    (path := tmp_path / "study.sgf").write_text(STUDY)
    hexzero.write_record(hexzero.read_record(path), path)
    text, record = path.read_text(), hexzero.read_record(path)
    kept = "DT[2026-01-02]", "RU[club rules]", "RE[W+Time]", "BL[59.5]", "LB[a1:x][a2:y]", "BM[1]"
    assert [part for part in (*kept, "PB[Ann]PW[Bo]", r"C[a \] b]") if part not in text] == []
    assert (record.moves, record.names, record.resigned) == (["b2", "c3", "d4"], ("Bo", "Ann"), 1)
    assert lines(tree := GameTree(record)) == [
        ["b2", "swap-sides", "c3", "pass", "d4", "time"],
        ["b2", "a1", "a2"],
        ["b2", "a1", "resign"],
    ]
    assert tree.nodes[1].comment == "start\n(;here)"


def test_an_htttx_study_is_written_as_it_was_read():
    assert format_record(record := parse_record(HEXO_STUDY)) == (
        "version[2]playercross[Ann]name[Cup]timecontrol[60+5]endreason[time]winner[cross];\n"
        "1. [1,0]{@900:%-12}<1,1:#X>[2,0]{#3} (1. [1,0][0,1];) "
        "(1. [3,0][4,0]; 2. [5,0][/] (2. [6,0][/];););\n"
        "2. [4,0][/];\n"
    )
    assert len(lines(GameTree(record))) == 4


def test_a_side_line_becomes_the_main_line_and_the_old_one_keeps_its_result():
    tree = GameTree(parse_record(STUDY))
    old, fork = tree.end, tree.nodes[1].children[1]
    tree.promote(fork)
    record = parse_record(format_record(tree.record()))
    assert (record.moves, record.names, record.over) == (["b2", "a1", "a2"], ("Ann", "Bo"), False)
    (back := GameTree(record)).promote(back.nodes[1].children[1])
    assert (back.record().resigned, back.record().ending) == (1, "time")
    tree.promote(old)
    assert shape(tree) == shape(GameTree(parse_record(STUDY)))


def test_moves_made_or_undone_after_reading_are_saved_and_the_rest_stays():
    game = GameController(parse_record("(;SZ[5];AB[e5]C[puzzle];B[a1]C[one];W[b1];B[c1])"))
    game.undo()
    back = parse_record(format_record(game.record))
    assert (back.moves, lines(GameTree(back))) == (["a1", "b1"], [[None, "a1", "b1", "c1"]])
    game.undo()
    game.play("d4")
    game.resign(0)
    tree = GameTree(parse_record(format_record(game.record)))
    assert lines(tree) == [[None, "a1", "d4", "resign"], [None, "a1", "b1", "c1"]]
    assert [tree.nodes[index].comment for index in tree.main_line()[1:3]] == ["puzzle", "one"]


def test_playing_and_removing():
    tree = GameTree(parse_record("a1 b1 c1"))
    assert tree.play(ROOT, "A1", "b1") == 2 and len(tree.nodes) == 4
    side = tree.play(1, "d4", "e5")
    with pytest.raises(ValueError, match="occupied"):
        tree.play(side, "f6", "a1")
    tree.play(1, "k1")
    assert lines(tree) == [["a1", "b1", "c1"], ["a1", "d4", "e5"], ["a1", "k1"]]
    tree.remove(2)
    assert (tree.record().moves, len(lines(tree))) == (["a1"], 2)


def test_a_broken_variation_is_kept_and_refused_only_when_it_is_played():
    tree = resaved(GameTree(parse_record("(;SZ[3];B[a1](;W[b1])(;W[a1])(;W[z9])(;B[b2]W[c2]))")))
    assert "B[b2]W[c2]" in format_record(tree.record())
    for index, cause in zip(tree.nodes[1].children[1:3], ("occupied", "off the"), strict=True):
        with pytest.raises(InputError, match=f"at move 2: .*{cause}"):
            tree.promote(index)
    assert tree.record().moves == ["a1", "b1"]


@pytest.mark.parametrize("text", ["a1 swap-sides b2 pass c3 pass pass", "a1 pass b2", "pass a1"])
def test_passes_and_swaps_of_sides_are_saved_as_played(text):
    assert lines(GameTree(parse_record(format_record(parse_record(text))))) == [text.split()]


def test_a_hexo_game_keeps_its_names_result_and_cell_names():
    record = Record(hexzero.new_game("hexo"), [(3, -1), (1, 0), (0, 1)], names=("a [b]", "Bo"))
    record.end(0, "time")
    back = parse_record(text := format_record(record))
    assert (back.names, back.resigned, back.ending) == (("a [b]", "Bo"), 0, "time")
    assert [back.spell(move) for move in back.moves] == ["3,-1", "1,0", "0,1"]
    assert "playercross[a (b)]" in text and "\n1. [2,1][1,0];\n" in text  # for other programs


def test_the_export_for_the_hexo_site_is_bare_or_says_why_not():
    bare = format_record(parse_record(HEXO_STUDY), details=False)
    assert bare == "version[1];\n1. [1,0][2,0];\n2. [4,0];\n"
    for text, cause in [
        ("version[1];", "no turns"),
        ("version[2];x [1,0] : o [0,0];", "set up"),
        ("hexzerorules[4 2 30];1. [1,0];", "its own rules"),
    ]:
        with pytest.raises(InputError, match=cause):
            format_record(parse_record(text), details=False)


@pytest.mark.parametrize("moves", [[], [(3, 0)], [(3, 0), (4, 0)]])
def test_a_hexo_position_set_up_in_mid_turn_gives_a_file_or_the_reason(moves):
    stones = {(0, 0): 0, (1, 0): 1, (40, 0): 1}
    record = Record(hexzero.new_game("hexo").with_stones(stones, 1, 1), moves)
    ours, back = record.final(), parse_record(format_record(record)).final()
    assert back.stones() == ours.stones()
    assert (back.to_move, back.stones_left) == (ours.to_move, ours.stones_left)
    with pytest.raises(InputError, match="middle of a turn"):
        format_record(Record(record.start.with_stones({(0, 0): 0}, 1, 1)))


def test_deep_trees_need_no_recursion():
    sgf = "(;SZ[3]" + "(;B[pass]" * 1500 + ")(;W[a1])" * 1500 + ")"
    turns = (f"{n}. [{n},0][{n},{n % 2 + 1}] (" for n in range(1, 1501))
    nested = "version[2];" + "1. [1,0][2,0] (" * 1500 + "1. [0,1][/];" + ");" * 1500
    comb = "version[2];1. [0,1][0,2] (" + "".join(f"{t}{t[:-2]}{{%1}};);" for t in turns) + ");"
    for text in (sgf, nested, comb):
        record = pickle.loads(pickle.dumps(copy.deepcopy(parse_record(text))))
        tree = GameTree.from_json(GameTree(parse_record(format_record(record))).to_json())
        assert sum(not node.children for node in tree.nodes.values()) >= 1501


def test_a_damaged_or_newer_stored_tree_is_refused():
    text, rng = GameTree(parse_record(STUDY)).to_json(), random.Random(0)
    with pytest.raises(InputError, match="version 2, from a newer"):
        GameTree.from_json(json.dumps(json.loads(text) | {"format_version": 2}))
    for damaged in (text[:-9], "[]", text.replace('"parent": 1,', '"parent": 99,')):
        with pytest.raises(InputError, match="damaged"):
            GameTree.from_json(damaged)
    for at in rng.choices([digit.start() for digit in re.finditer("[0-9]", text)], k=200):
        with suppress(InputError):
            tree = GameTree.from_json(text[:at] + rng.choice("0123456789") + text[at + 1 :])
            assert sorted(tree.walk()) == sorted(tree.nodes)


@pytest.mark.parametrize(("text", "name"), [(STUDY, "notes.sgf"), (HEXO_STUDY, "notes.htttx")])
def test_annotating_adds_to_a_study_and_takes_nothing_away(cli, tmp_path, text, name):
    assert cli("analyze", text, "--simulations", 4, "--annotate", tmp_path / name)[0] == 0
    before, after = GameTree(parse_record(text)), GameTree(hexzero.read_record(tmp_path / name))
    assert (after.record().moves, after.names) == (before.record().moves, before.names)
    assert sum("%" in after.nodes[index].comment for index in after.main_line()) >= 2
    here = {None: None, ROOT: ROOT}
    for index in before.walk():
        old = before.nodes[index]
        if index != ROOT:
            steps = {i: after.nodes[i].step for i in after.nodes[here[old.parent]].children}
            [here[index]] = (i for i in steps if steps[i] == old.step)
        new = after.nodes[here[index]]
        assert new.comment.startswith(old.comment)
        assert new.properties.items() >= old.properties.items()


def test_a_better_line_is_added_for_a_move_that_was_out_of_turn():
    record = parse_record("(;SZ[3];B[b1];B[b2];B[a1];W[b3];W[a3]C[last])")
    tree = GameTree(record)
    for ply, better in ((3, "b3"), (5, "c3")):
        line = tree.line(tree.play_instead(tree.by_ply()[ply], better))
        assert line.moves == [*record.moves[: ply - 1], better]
        assert line.movers() == record.movers()[:ply]


def test_trees_that_releases_wrote_still_open():
    def read(name):
        return GameTree(hexzero.read_record(ref.DATA / name))

    tree = read("records-v1/annotated.sgf")
    assert [line[-1] for line in lines(tree)] == ["c3", "c3", "c3", "c2", "b2", "b2"]
    assert (tree.names, tree.nodes[ROOT].comment) == (("Åsa", "Bo"), "Black 88%, White 12%.")
    tree = read("records-v1/annotated.htttx")
    assert [len(line) for line in lines(tree)] == [6, 4, 5] and tree.record().resigned == 1
    record = read("records-v1/edited.sgf").record()
    assert (record.final().stones(), record.ending) == ({"e3": 1, "b2": 1, "g7": 0}, "time")
    for name, original in (("study.sgf", STUDY), ("study.htttx", HEXO_STUDY)):
        tree = read(f"records-v2/{name}")
        stored = GameTree.from_json((ref.DATA / "records-v2" / f"{name}.json").read_bytes())
        assert (shape(tree), tree.names, tree.frame) == (shape(stored), stored.names, stored.frame)
        assert sorted(lines(tree)) == sorted(lines(GameTree(parse_record(original))))
