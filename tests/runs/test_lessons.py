"""Which games are learned from: records, a teacher's or a curriculum's."""

import itertools
import json
import tracemalloc

import numpy as np
import pytest
import reference as ref
import torch

import hexzero
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.checkpoint import save_checkpoint, weights_of
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose
from hexzero.runs.dataset import run_games
from hexzero.runs.lessons import RecordedGames

WON = "(;FF[4]GM[11]SZ[4]RE[B+];B[d1];W[a1];B[c2];W[a2];B[b3])"


def opening(network, size=4):
    """The policy on an empty board, and its value."""
    state, encoder = hexzero.new_game("hex", size=size), network.spec.encoder
    graph = state.encode(encoder)
    logits, score = network(GraphBatch.from_states([state], encoder))
    policy = logits[graph["move_nodes"]].softmax(0).tolist()
    return dict(zip(graph["moves"], policy, strict=True)), score.tanh().item()


def test_records_teach_their_moves_and_results(cli, tiny, tmp_path, caplog):
    (folder := tmp_path / "Zoë's games (2024)").mkdir()
    (folder / "won.SGF").write_text(WON)
    (folder / "._won.sgf").write_bytes(b"\0\5\26\7")
    (folder / "rest.sgfs").write_text(
        "(;FF[4]GM[11]SZ[4];B[a1])(;FF[4]GM[11]SZ[4]RE[W+]AB[a1][a2];W[b1])"
    )
    run = tmp_path / "run"
    assert cli("train", *tiny, f"records={folder}", "max_steps=60", f"run_dir={run}")[0] == 0
    assert "from 1 games, and leaving out 1 with no winner, 1 with set-up" in caplog.text
    assert cli("train", f"resume={run}", "max_steps=200")[0] == 0
    policy, value = opening(hexzero.load_checkpoint(run).network)
    assert policy["d1"] + policy["a4"] > 0.8 and value > 0.8  # the same move, turned half round
    assert {tuple(games["lengths"].tolist()[:1]) for games in run_games(run)} == {(5,)}


def lessons(path, *settings):
    return RecordedGames(compose([f"records={path}", *settings]))


@pytest.mark.parametrize(
    "broken",
    [WON.replace("W[a2]", "W[a1]"), WON[:-1], WON[:-3], WON[:12], WON[:-1] + "C[cut"],
    ids=["illegal", "unclosed", "in a move", "in the root", "in a comment"],
)
def test_a_broken_game_is_left_out_and_counted(broken, tmp_path, caplog):
    (path := tmp_path / "games.sgfs").write_text("\n".join([WON, WON, broken, WON, WON, broken]))
    assert lessons(path).portion(0)["lengths"].tolist() == [5] * 4
    assert "from 4 games, and leaving out 2 illegal or cut off" in caplog.text
    assert "games.sgfs: game 3: line 3" in caplog.text and "game 6: line 6" in caplog.text


def test_a_folders_empty_file_is_left_out_and_its_archives_are_read(tmp_path, caplog):
    game = {"boardsize": 4, "moves": "a2 swap-pieces c3", "winner": "blue", "outcome": "time"}
    (tmp_path / "archive.json").write_text(json.dumps([game]))
    (tmp_path / "empty.sgf").touch()
    games = lessons(tmp_path).portion(0)
    assert (games["moves"].tolist(), games["values"].tolist()) == ([4, 16, 10], [-1, 1, -1])
    assert "1 unreadable" in caplog.text and "empty.sgf: no game was found" in caplog.text


def test_a_large_file_takes_bounded_memory_and_is_served_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("hexzero.records.text.MAX_BYTES", 100_000)

    def load(count):
        with (path := tmp_path / f"{count}.sgfs").open("w") as file:
            for n in range(count):
                moves = f";B[a{n % 26 + 1}];W[b{n // 26 + 1}]"
                file.write(f"(;FF[4]GM[11]SZ[26]RE[B+]GC[{'1' * 20_000}]{moves})")
        tracemalloc.start()
        try:
            return lessons(path), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    (few, low), (many, high) = load(110), load(220)  # 2.2 and 4.4 MB
    assert high < low + 3e5 and few.checksum != many.checksum
    for first in (0, 7):
        games = [many.portion(first + n)["moves"].reshape(-1, 2) for n in range(7)]
        assert len(np.unique(np.concatenate(games), axis=0)) == sum(map(len, games)) == 220


def test_a_runs_games_teach_another_encoder(cli, tiny, run_dir, tmp_path):
    start = f"records=[{run_dir}]", "encoder=plain", "max_steps=5", f"run_dir={tmp_path}"
    assert cli("train", *tiny, *start)[0] == 0
    for name in ("moves", "values", "policy_moves", "policy_weights"):
        given, taken = run_games(run_dir)[0][name], run_games(tmp_path)[0][name]
        np.testing.assert_array_equal(taken[: len(given)], given)


def test_hexo_records_are_learned_from(cli, tiny, tmp_path):
    start = hexzero.new_game("hexo")
    moves = [(0, 2), (1, 2), (1, 0), (2, 0), (2, 2), (4, 4), (3, 0), (4, 0), (0, 4), (1, 4), (5, 0)]
    hexzero.write_record(hexzero.Record(start, moves), path := tmp_path / "game.htttx")
    settings = [s for s in tiny if not s.startswith("game.")] + ["game=hexo", "max_steps=2"]
    assert cli("train", *settings, f"records={path}", f"run_dir={tmp_path / 'run'}")[0] == 0
    games = run_games(tmp_path / "run")[0]
    assert games["values"][:11].tolist() == [-1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1]


BESIDE_THE_BORDER = {0, 1, 2, 3, 12, 13, 14, 15}


@pytest.fixture
def taught(tiny, tmp_path):
    """A run whose teacher likes only the cells beside one border, which a half turn makes two."""
    teacher = Network(NetworkSpec.of(compose([*tiny, "model.block=relu"])))
    with torch.no_grad():
        for parameter in teacher.parameters():
            parameter.zero_()
        teacher.stem.weight[0, 24] = 1
        teacher.policy.weight[0, 0] = 100
    favourites = {move for move, chance in opening(teacher)[0].items() if chance > 0.01}
    assert favourites == {"a1", "b1", "c1", "d1"}
    save_checkpoint(path := tmp_path / "teacher.safetensors", teacher.spec, weights_of(teacher))
    settings = "encoder=plain", "selfplay.opening_moves=0", "selfplay.trainer_plays=false"
    return [*tiny, *settings, "curriculum=[]", f"teacher={path}", f"run_dir={tmp_path / 'run'}"]


def first_moves(games):
    return games["moves"][np.cumsum(games["lengths"]) - games["lengths"]].tolist()


@pytest.mark.parametrize("workers", [0, 1])
def test_the_teacher_plays_the_games(workers, cli, taught, tmp_path):
    assert cli("train", *taught, f"selfplay.workers={workers}", "max_steps=10")[0] == 0
    firsts = first_moves(run_games(tmp_path / "run")[0])
    assert len(firsts) > 4 and set(firsts) <= BESIDE_THE_BORDER
    assert hexzero.load_checkpoint(tmp_path / "run").network.spec.encoder == "plain"


@pytest.mark.parametrize(("backend", "workers"), [("local", 0), ("local", 1), ("ray", 1)])
def test_the_run_takes_over_from_its_teacher_and_keeps_on_when_resumed(backend, workers, taught):
    seen = []

    class Watch(hexzero.Callback):
        def on_games(self, trainer, games):
            seen.append((trainer.status.counters.positions, games))
            if len(seen) > 2 and seen[-3][0] >= 200:
                trainer.stop()

    # It is too slow to learn its teacher's taste.
    slow = "learner.learning_rate=1e-9", "learner.reuse=0.1", f"selfplay.workers={workers}"
    settings = [*taught, *slow, f"selfplay={backend}", "teacher_positions=200"]
    run = hexzero.train(settings, callbacks=[Watch()])
    stopped = len(seen)
    hexzero.train([f"resume={run.run_dir}"], callbacks=[Watch()])
    own = next(i for i, (positions, _) in enumerate(seen, 1) if positions >= 200)
    firsts = [set(first_moves(games)) for _, games in seen]
    assert set().union(*firsts[:own]) <= BESIDE_THE_BORDER
    assert set().union(*firsts[own:stopped]) - BESIDE_THE_BORDER
    assert set().union(*firsts[stopped:]) - BESIDE_THE_BORDER
    names = [pair for _, g in seen for pair in zip(g["streams"], g["numbers"], strict=True)]
    assert len(set(names)) == len(names)


def distance_from(network, games, size):
    """The targets' mean gaps, in value and top chance, from the nearer of the two symmetries."""
    gaps, cells = [], hexzero.new_game("hex", size=size).legal_moves()

    def outputs(state, symmetry):
        logits, score = network(GraphBatch.from_states([state], "tactical", symmetry))
        top = logits[state.encode("tactical", symmetry)["move_nodes"]].softmax(0).max()
        return score.tanh().item(), top.item()

    chances = np.split(games["policy_weights"], np.cumsum(games["policy_sizes"]))
    plies = zip(games["moves"], games["values"], chances, strict=False)
    for length in games["lengths"]:
        state = hexzero.new_game("hex", size=size)
        for move, value, target in itertools.islice(plies, length):
            if len(target):
                both = np.array([outputs(state, 0), outputs(state, 1)])
                gaps.append(np.abs(both - [value, target.max()]).min(0))
            state.play(cells[move])
    return np.mean(gaps, axis=0)


@pytest.mark.parametrize("how", ["deterministic=true", "selfplay.workers=1"])
def test_a_distilled_teacher_gives_the_targets_and_then_the_run_searches(how, tiny, tmp_path):
    seen = []

    class Watch(hexzero.Callback):
        def on_games(self, trainer, games):
            seen.append(games)
            if len(seen) > 2:  # a worker may have sent more before it was dismissed
                trainer.stop()

    same = "init_from=pretrained:0.1", "teacher=pretrained:0.1", "learner.learning_rate=1e-9"
    settings = [setting for setting in tiny if not setting.startswith("model.")]
    settings += [*same, "game.size=6", "curriculum=[]", "search.tactics=false", "without=[int8]"]
    settings += ["teacher_positions=1", "distil=true", "selfplay.trainer_plays=false", how]
    hexzero.train([*settings, f"run_dir={tmp_path}"], callbacks=[Watch()])
    teacher = hexzero.load_player("pretrained:0.1").network
    taught, own = (distance_from(teacher, seen[i], 6) for i in (0, -1))
    assert (taught < 0.01).all() and (own > 0.05).all(), (taught, own)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["teacher_positions=9"], "needs a teacher"),
        (["teacher=pretrained", "distil=true"], "distil=true needs teacher_positions"),
        (["records=missing.sgf"], "cannot read missing.sgf"),
        (["records=."], "holds no .sgf"),
        ([f"records={ref.DATA / 'records-v1' / 'hexo.htttx'}"], "1 of hexo, not hex"),
        ([f"records={ref.DATA / 'run-v1'}", "game=hexo"], "is a run of hex, not hexo"),
        ([f"teacher={ref.DATA / 'run-v1'}", "game=hexo"], "plays hex, not hexo"),
        (["teacher=pretrained", "records=a.sgf"], "teacher or records"),
    ],
)
def test_bad_lessons_are_named_and_make_no_run(settings, cause, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("train", *settings)[0]
    assert not list(tmp_path.iterdir())
