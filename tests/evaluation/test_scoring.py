"""A score measures the network: one player wherever it is scored, and each output says which."""

import shutil

import pytest
import reference as ref
import torch
from conftest import report
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hexzero
from hexzero.evaluation import objective
from hexzero.evaluation.ratings import fit_ratings
from hexzero.evaluation.scoring import Scoring
from hexzero.learning.learner import under
from hexzero.nn.checkpoint import save_checkpoint, weights_of
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec
from hexzero.players.network import NetworkPlayer
from hexzero.recipes.composing import compose
from hexzero.runs.directory import STATE
from hexzero.training import ladder
from hexzero.training.budget import Counters
from hexzero.training.status import Status


def untrained(path, *overrides, seed=0):
    config = compose(list(overrides))
    spec = NetworkSpec.of(config)
    torch.manual_seed(seed)
    save_checkpoint(path, spec, weights_of(Network(spec)))
    return path


@pytest.fixture
def players(monkeypatch):
    """Every network player that is made."""
    made, build = [], NetworkPlayer.__init__

    def noted(self, *arguments, **options):
        build(self, *arguments, **options)
        made.append(self)

    monkeypatch.setattr(NetworkPlayer, "__init__", noted)
    return made


@pytest.mark.parametrize(
    ("game", "rules"),
    [("hex", "--size 9 --simulations 8"), ("hexo", "--max-moves 100 --simulations 2")],
    ids=["hex", "hexo"],
)
def test_only_the_solver_lets_an_untrained_network_win(cli, tmp_path, game, rules):
    # Not all random weights build the lines that HeXO's solver needs. These do.
    lucky = ["model.block=relu", "encoder=axes"] if game == "hexo" else []
    path = untrained(
        tmp_path / "net", f"game={game}", "model.channels=16", "model.blocks=1", *lucky
    )
    match = "eval", path, *rules.split(), "--games", 20
    alone, helped = report(cli, *match), report(cli, *match, "--solver")
    assert alone["score"] <= 0.5 and helped["score"] > alone["score"] + 0.25
    assert [result["search"][0]["solver"] for result in (alone, helped)] == [False, True]
    assert alone["search"][1] is None


def test_the_curves_the_final_match_and_the_commands_have_one_player(cli, tiny, tmp_path, players):
    measured = "evaluation.share=0.01", "evaluation.games=2", "evaluation.final_games=2"
    same = "evaluation.simulations=6", "evaluation.final_simulations=6"
    solving = "search.root_solver_nodes=200", "search.solver_nodes=20"  # self-play's, which stay
    run = tmp_path / "run"
    out = cli("train", *tiny, *measured, *same, *solving, "max_steps=1", f"run_dir={run}")[1]
    own = [p.search for p in players if p.name == "step 1" and p.simulations]
    assert len(own) >= 2 and not any(player.search["solver"] for player in players)
    said = "6 simulations, solvers off"
    assert f"Score against heuristic ({said})" in out and f"along the way: {said}" in out
    notes = EventAccumulator(str(run / "tensorboard")).Reload().Tensors("players/text_summary")
    assert f"elo and ladder: {said}".encode() in notes[0].tensor_proto.string_val[0]

    assert cli("train", *tiny, "seed=1", "max_steps=0", f"run_dir={tmp_path / 'other'}")[0] == 0
    brief = "--simulations", 6, "--games", 2
    own.append(report(cli, "eval", run, *brief)["search"][0])
    own += [report(cli, command, tmp_path, *brief)["search"] for command in ("rate", "compare")]
    own.append(hexzero.compare(tmp_path, games=2, simulations=6).search)
    assert all(search == own[0] for search in own)
    for command in ("eval", run), ("rate", tmp_path), ("compare", tmp_path):
        assert said in cli(*command, *brief)[1]
        out = cli(*command, *brief, "--solver", "--search", "c_scale=1")[1]
        assert "6 simulations, solvers on, c_scale=1" in out
        assert players[-1].search["solver"] and players[-1].search["c_scale"] == 1


@pytest.mark.parametrize(("name", "had_solver"), [("run-v1", False), ("run-v2", True)])
def test_ratings_made_with_a_solver_are_kept_apart(tmp_path, monkeypatch, name, had_solver):
    run = shutil.copytree(ref.DATA / name, tmp_path / name)
    header, arrays = STATE.read(max((run / "state").iterdir()))
    config = compose([f"resume={run}", "evaluation.games=2"])
    spec = NetworkSpec.of(config)
    old = [tuple(matchup) for matchup in header["matchups"]]
    for _ in range(2):  # the second time from a save of today's
        watcher = ladder.Ladder(config, spec, Status(run, Counters(step=40)), "cpu")
        watcher.restore(header, arrays)
        header |= watcher.header()
    fitted = []
    monkeypatch.setattr(ladder.Ladder, "_picture", lambda *_: b"")
    monkeypatch.setattr(
        ladder, "fit_ratings", lambda m, *a, **k: fitted.extend(m) or fit_ratings(m, *a, **k)
    )
    watcher.measure(under("rival", arrays))
    matchups = watcher.header()["matchups"]
    kept, new = matchups[: len(old)], matchups[len(old) :]
    assert old and kept == old and fitted == (new if had_solver else old + new)
    assert [rival for _, rival, _ in new][-1] == old[-1][0] + ", solvers off" * had_solver


def test_analysis_keeps_its_full_strength_and_takes_without(cli, players, monkeypatch):
    assert (
        cli("analyze", "c3 b2", "--size", 5, "--simulations", 4, "--without", "int8,simd")[0] == 0
    )
    assert players[0].search["solver"] and players[0]._without >= {"int8", "simd"}
    assert hexzero.load_player("pretrained").search["solver"]


@pytest.mark.parametrize("command", ["eval", "rate"])
def test_scored_players_do_without_a_fast_path(cli, run_dir, players, command):
    assert cli(command, run_dir, "--games", 2, "--without", "int8", "--without", "simd")[0] == 0
    assert players and all(player._without >= {"int8", "simd"} for player in players)
    assert cli(command, run_dir, "--without", "turbo")[0] == 2


def test_each_side_has_its_own_search(cli, run_dir):
    mine = "--search", "algorithm=puct", "--search", "c_puct=2", "--search", "simulations=3"
    theirs = "--against-search", "solver=true", "--against-search", "q_floor=1e-3"
    match = "eval", run_dir, "--against", run_dir, "--games", 2, *mine, *theirs
    first, second = report(cli, *match)["search"]
    keys = "algorithm", "c_puct", "simulations", "solver", "q_floor"
    assert [first[key] for key in keys] == ["puct", 2, 3, False, 0.1]
    assert [second[key] for key in keys] == ["gumbel", 1.25, 32, True, 0.001]
    title = cli(*match)[1].splitlines()[0]
    assert "(3 simulations, solvers off, algorithm=puct, c_puct=2) against" in title
    assert "(32 simulations, solvers on, q_floor=0.001)" in title


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval random --search c_scale=1", "c_scale needs a network, not random"),
        ("eval RUN --against-search c_scale=1", "needs a network, not heuristic"),
        ("eval RUN --against-simulations 5", "needs a network, not heuristic"),
        ("rate random --search c_scale=1", "needs a network"),
        ("eval random --solver", "the solver needs a network"),
        ("eval RUN --solver --simulations 0", "the solver needs a network that searches"),
        ("eval RUN --solver --search tactics=false", "with tactics"),
        ("eval RUN --search c_puct=2", "needs algorithm=puct"),
        ("eval RUN --search algorithm=puct --search c_scale=1", "needs algorithm=gumbel"),
        ("eval RUN --search defend=true", "needs the solver"),
        ("eval RUN --search solver_nodes=9 --search tactics=false", "needs tactics=true"),
        ("eval RUN --search c_scale=1 --simulations 0", "raw policy"),
        ("eval RUN --search extra_seconds=1", "by the clock"),
        ("eval RUN --search simulations=4 --search seconds=1", "not both"),
        ("eval RUN --search seed=1", "seed=1 is not a valid search option"),
        ("eval RUN --search c_scale=nan", "c_scale"),
        ("eval RUN --search considered=0", "considered"),
        ("eval RUN --search tactics=maybe", "tactics='maybe'"),
        ("eval RUN --search solver=7", "true or false"),
    ],
)
def test_a_search_option_that_cannot_apply_is_refused(cli, run_dir, arguments, cause):
    assert cause in cli(*(run_dir if word == "RUN" else word for word in arguments.split()))[0]


def test_a_released_player_is_of_its_opponents_game(cli):
    hexo = ref.DATA / "run-v2"
    brief = "--games", 2, "--simulations", 0
    assert report(cli, "eval", "pretrained:0.1", "--against", hexo, *brief)["game"] == "hexo"


def test_the_objective_tells_apart_networks_that_all_beat_the_heuristic_bot(monkeypatch):
    # The last rung is the dearest by far.
    monkeypatch.setattr(objective, "NETWORKS", objective.NETWORKS[:-1])
    good, worse = (hexzero.load_player("pretrained:0.1", "quadhex").network for _ in range(2))
    torch.manual_seed(0)
    with torch.no_grad():
        for weight in worse.parameters():
            weight.mul_(1 + 0.4 * torch.randn_like(weight))
    none, some, more = (
        objective.climb(network, hexzero.new_game("quadhex"), 12, Scoring())
        for network in (Network(good.spec), worse, good)
    )
    assert min(some.scores["heuristic"], more.scores["heuristic"]) > 0.9
    assert none.score + 0.1 < some.score < more.score - 0.1 < 0.75
    assert list(none.scores) == ["random", "heuristic"]  # the dearer rungs were not played


def test_a_run_has_its_objective_on_a_scale_that_no_setting_moves(tiny, run_dir, tmp_path):
    start = *tiny, f"init_from={run_dir}", "max_steps=0", "evaluation.final_games=8"
    other = "seed=5", "evaluation.simulations=2", "evaluation.final_simulations=2"
    first = hexzero.train([*start, f"run_dir={tmp_path / 'a'}"], progress=False)
    second = hexzero.train([*start, *other, f"run_dir={tmp_path / 'b'}"], progress=False)
    assert 0 < first.objective == second.objective < 1
    assert first.curves["final/objective"] == [(0, pytest.approx(first.objective))]
    assert first.score == first.final_match.score


def test_the_ladder_stands_in_a_variant_that_no_released_player_was_trained_on(monkeypatch):
    monkeypatch.setattr(objective, "HOPELESS", 0)
    network = hexzero.load_checkpoint(ref.DATA / "run-v2").network
    start = hexzero.new_game("hexo", win_length=4, placement_radius=1, max_moves=8)
    assert len(objective.climb(network, start, 2, Scoring()).scores) == 7
