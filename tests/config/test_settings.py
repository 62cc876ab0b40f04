"""The config files, the stages that they give, and the settings that are refused."""

import math
import re
from pathlib import Path

import pytest
import yaml

import hexzero
from hexzero.base.bundled import bundled, checkpoint_named
from hexzero.config.base import flatten
from hexzero.config.run import TrainConfig
from hexzero.nn.checkpoint import load_checkpoint
from hexzero.nn.spec import NetworkSpec
from hexzero.recipes.composing import compose
from hexzero.training.starting import check_startable

EXPERIMENTS = sorted(p.stem for p in bundled("configs").glob("experiment/*.yaml"))
PLAYERS = [name for name in EXPERIMENTS if name.endswith("_player")]
SIZE_AND_LENGTH = {
    *("defaults", "device", "max_minutes", "max_positions", "model.channels", "model.blocks"),
    *("search.simulations", "search.considered", "search.root_solver_nodes"),
    *("learner.batch_size", "replay.min_positions", "replay.max_positions", "evaluation.games"),
}


def options(config, step, spent):
    return [config.game.start(**changes).options for changes in config.starts(step, spent)]


@pytest.mark.parametrize("name", sorted({*EXPERIMENTS} - {*PLAYERS}))
def test_an_experiment_says_only_how_large_and_how_long(name):
    stated = yaml.safe_load((bundled("configs") / "experiment" / f"{name}.yaml").read_text())
    assert set(flatten(stated)) <= SIZE_AND_LENGTH


@pytest.mark.parametrize("name", PLAYERS)
def test_a_players_recipe_starts_from_a_fixed_release_and_does_not_end_by_the_clock(name):
    config = compose([f"experiment={name}"])
    assert f"{config.game.name}_player" == name
    assert config.init_from == config.teacher == "pretrained:0.2"
    assert config.teacher_positions < config.max_positions and config.max_minutes is None
    check_startable(config, here=False)


@pytest.mark.parametrize("game", ["hex", "quadhex", "hexo"])
def test_a_shipped_player_is_the_end_of_its_recipe(game):
    config = compose([f"experiment={game}_player"])
    network, training = load_checkpoint(path := checkpoint_named("pretrained", game))
    assert network.spec == NetworkSpec.of(config) and path.stat().st_size < 10**7
    steps = config.max_positions * config.learner.reuse / config.learner.batch_size
    assert training["step"] == math.ceil(steps)


def test_the_gpu_recipes_have_what_the_long_runs_needed():
    hex_, quadhex, hexo = (compose([f"experiment={g}_gpu"]) for g in ("hex", "quadhex", "hexo"))
    heads = {
        name: {"_target_": "hexzero.extend.NodeHead"}
        for name in ("ownership", "winning_path", "reply")
    }
    losses = {name: {"_target_": "hexzero.extend.SignLoss", "head": name} for name in heads}
    losses["reply"] |= {"_target_": "hexzero.extend.ChoiceLoss", "weight": 0.15}
    for config in hex_, quadhex:
        assert config.model.heads == heads
        assert config.learner.losses == losses and config.selfplay.finish
        last = options(config, 10**6, 0.99)
        assert {o["swap"] for o in last} == {False, True} and len({o["size"] for o in last}) > 1
    assert max(o["max_moves"] for o in options(hexo, 10**5, 0.5)) <= 130
    for config in hex_, quadhex, hexo:
        assert config.learner.cooldown


@pytest.mark.parametrize(
    "settings",
    [
        "experiment=hex_laptop game.size=13",
        "experiment=hex_laptop game.size=6 game.swap=true",
        "experiment=hex_gpu game.size=19",
        "experiment=quadhex_gpu game.size=6",
        "experiment=hexo_laptop game.max_moves=400",
        "experiment=hexo_gpu game.max_moves=50",
        "game=hexo_small",
        "game.name=quadhex game.size=10",
    ],
)
def test_a_run_ends_on_its_own_game_and_never_exceeds_it(settings):
    config = compose(settings)
    own = config.game.start().options
    for step in 0, 1000, 4000, 10**7:
        last = options(config, step, 0.75)
        assert last.count(own) >= max(map(last.count, last))
        for played in (o for spent in (0, 0.1, 0.4, 0.75) for o in options(config, step, spent)):
            assert all(played[key] <= own[key] for key in own if key != "swap")


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ([], [{5, 6}, {7}, {8, 9}, {7, 9, 11}]),
        (["game.size=9"], [{5, 6}, {7}, {8}, {7, 9}]),
        (["game.size=6"], [{5}, {6}, {6}, {6}]),
        (["game=quadhex"], [{6}, {6}, {8}, {6, 8, 10}]),
        (["curriculum=[]"], [{11}] * 4),
        (["init_from=pretrained:0.1"], [{7, 9, 11}] * 4),
    ],
)
def test_the_stages_of_a_long_run_go_by_its_steps(settings, sizes):
    config = compose(settings)
    assert [{o["size"] for o in options(config, n, 0)} for n in (0, 1000, 4000, 10**6)] == sizes


def test_auxiliary_targets_leave_the_users_own_alone_and_can_be_turned_off():
    assert not compose(["auxiliary=[]"]).model.heads
    mine = compose(["+model.heads.reply._target_=hexzero.extend.GraphHead"])
    assert mine.model.heads["reply"]["_target_"].endswith("GraphHead")
    assert set(mine.learner.losses) == {"ownership", "winning_path"}
    assert set(compose(["init_from=pretrained:0.1"]).model.heads) == set(mine.model.heads)


@pytest.mark.parametrize(
    ("stages", "cause"),
    [
        ("{games:[{size:5}]},{games:[{size:6}]}", "every stage but the last"),
        ("{until_spent:0.5,games:[{size:5}]},{until_spent:0.2,games:[{size:6}]}", "must rise"),
        ("{within_game:true,games:[{sise:5}]}", "no option 'sise'"),
    ],
)
def test_a_curriculum_that_cannot_be_followed_is_refused(stages, cause):
    with pytest.raises(hexzero.InputError, match=cause):
        compose([f"curriculum=[{stages}]"])


@pytest.mark.parametrize(
    "path", sorted(bundled("configs").glob("*/*.yaml")), ids=lambda path: path.stem
)
def test_every_config_file_is_valid(path):
    assert compose([f"{path.parent.name}={path.stem}"]).game.start().to_move is not None


def test_every_key_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    documented = set(re.findall(r"^\| `([\w.]+)` \|", page, re.MULTILINE))
    configs = (compose([f"game={game}", "auxiliary=[]"]) for game in ("hex", "hexo"))
    keys = {key for config in configs for key in flatten(config.model_dump())}
    assert keys >= set(flatten(TrainConfig().model_dump())) and documented >= keys


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("nonsense=1", "nonsense"),
        ("+learner.speed=1", "unknown key learner.speed"),
        ("+game.colour=1", "no option 'colour'"),
        ("game=go", "game/go"),
        ("experiment=nope", "experiment/nope"),
        ("game.size=40", "size must be from 2 to 26"),
        ("game.size=big", "size must be a whole number"),
        ("max_minutes=-1", "max_minutes"),
        ("max_minutes=nan", "max_minutes"),
        ("search.simulations=0", "search.simulations"),
        ("device=tpu", "device"),
        ("model.conv=NoSuchConv", "NoSuchConv"),
        ("curriculum=[{until_step: 5, games: [{size: 1}]}]", "curriculum"),
        ("init_from=missing.safetensors", "missing.safetensors"),
        ("resume=missing", "not a run that can be resumed"),
        ("seed=${nowhere}", "nowhere"),
        ("seed=(", "seed=\\(|mismatched|no viable"),
    ],
)
def test_bad_settings_are_named_and_make_no_run(cli, override, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert re.search(cause, cli("train", override)[0])
    assert not list(tmp_path.iterdir())
