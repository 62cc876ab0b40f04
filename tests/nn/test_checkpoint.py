import json
import pickle
import shutil
import struct
import subprocess
import sys

import pytest
import reference as ref
import safetensors.numpy

import hexzero
from hexzero.base.storage import Format
from hexzero.games import GAMES
from hexzero.nn.checkpoint import CHECKPOINT, load_checkpoint, run_checkpoints, weights_of


@pytest.fixture
def path(run_dir, tmp_path):
    return shutil.copyfile(run_checkpoints(run_dir)[-1], tmp_path / "copy.safetensors")


def test_a_checkpoint_is_plain_safetensors_and_loads_in_a_fresh_process(path):
    network, training = load_checkpoint(path)
    assert safetensors.numpy.load_file(path).keys() == weights_of(network).keys()
    assert (network.spec.game.start().options["size"], training["step"]) == (4, 30)
    code = f"import hexzero as h; print(h.load_player({path.name!r}).choose(h.new_game(size=9)))"
    move = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=path.parent).strip()
    assert move == hexzero.load_player(path).choose(hexzero.new_game("hex", size=9))


def rewrite(path, change, kind=CHECKPOINT):
    header, arrays = CHECKPOINT.read(path)
    change(header, arrays)
    kind.write(path, header, arrays)


def claim_huge_tensor(path):
    header = json.dumps({"w": {"dtype": "F32", "shape": [1 << 40], "data_offsets": [0, 1 << 42]}})
    path.write_bytes(struct.pack("<Q", len(header)) + header.encode())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda p: p.unlink(), "no such player or checkpoint"),
        (lambda p: p.write_bytes(b""), "truncated"),
        (lambda p: p.write_bytes(p.read_bytes()[:-9]), "truncated"),
        (lambda p: p.write_bytes(p.read_bytes()[:-9] + b"123456789"), "checksum"),
        (lambda p: p.write_bytes(pickle.dumps({"weights": 1})), "not a checkpoint"),
        (lambda p: p.write_bytes(struct.pack("<Q", 1 << 60) + b"{}"), "damaged"),
        (claim_huge_tensor, "damaged"),
        (lambda p: safetensors.numpy.save_file({}, p), "not a hexzero checkpoint"),
        (
            lambda p: rewrite(p, lambda h, a: 0, Format("checkpoint", CHECKPOINT.version + 1)),
            f"version {CHECKPOINT.version + 1}, from a newer hexzero",
        ),
        (lambda p: rewrite(p, lambda h, a: h["model"].update(channels=10**9)), "model.channels"),
        (
            lambda p: rewrite(p, lambda h, a: h["model"].update(channels=1024, blocks=64)),
            "do not fit",
        ),
        (
            lambda p: rewrite(p, lambda h, a: h.update(encoder_version=7)),
            "version 7 of the tactical",
        ),
        (lambda p: rewrite(p, lambda h, a: h.update(encoder="axes")), "hex has no encoder 'axes'"),
        (lambda p: rewrite(p, lambda h, a: h["game"].update(size=10**6)), "size"),
        (
            lambda p: rewrite(
                p, lambda h, a: a.update({"stem.bias": a["stem.bias"] * float("nan")})
            ),
            "NaN",
        ),
    ],
)
def test_bad_checkpoints_are_refused_by_cause(path, spoil, cause):
    spoil(path)
    with pytest.raises(ValueError, match=cause) as error:
        hexzero.load_player(path)
    assert path.name in str(error.value)


def test_a_checkpoint_of_another_game_is_refused(path):
    with pytest.raises(ValueError, match="trained on hex, not quadhex"):
        hexzero.load_player(path, game="quadhex")
    with pytest.raises(ValueError, match="trained on hex, not hexo"):
        hexzero.load_player(path).choose(hexzero.new_game("hexo"))


def test_a_run_falls_back_to_its_last_good_checkpoint(run_dir, tmp_path, caplog):
    run = shutil.copytree(run_dir, tmp_path / "run")
    run_checkpoints(run)[-1].write_bytes(b"torn")
    assert load_checkpoint(run)[1]["step"] < 30
    assert "using the checkpoint before it" in caplog.text


@pytest.mark.parametrize("game", GAMES)
def test_the_shipped_players_beat_the_heuristic_bot(game):
    assert hexzero.evaluate("pretrained", games=12, game=game, simulations=16).score >= 0.75


def test_the_shipped_hexo_player_answers_threats_far_from_the_fight():
    player = hexzero.load_player("pretrained", game="hexo", simulations=16)
    fight = ref.played(hexzero.new_game("hexo"), [(1, 0), (0, 1), (2, 1), (-1, 3)]).stones()
    triangle = {(30, 30): 1, (31, 30): 1, (30, 31): 1}
    state = hexzero.new_game("hexo").with_stones(fight | triangle, 0)
    assert hexzero.solve(state.with_stones(state.stones(), 1)).outcome == "win"
    for _ in range(2):
        state.play(player.choose(state))
    assert hexzero.solve(state).outcome == "none"
    assert any(
        ref.distance(cell, (30, 30)) < 5 for cell, side in state.stones().items() if side == 0
    )


@pytest.mark.parametrize(
    ("run", "move", "after"), [("run-v1", "b2", "after-b2"), ("run-v2", (1, 0), "after-1-0")]
)
def test_each_formats_fixture_still_plays(run, move, after):
    player = hexzero.load_player(ref.DATA / run, simulations=0)
    [result] = player.analyze([ref.played(player.start, [move])])
    expected = json.loads((ref.DATA / f"{run}-{after}.json").read_text())
    assert [result.value, *result.prior] == pytest.approx(expected, abs=0.01)
