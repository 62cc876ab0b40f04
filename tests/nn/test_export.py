import json

import numpy as np
import onnxruntime
import pytest
import reference as ref
import torch

import hexzero
from hexzero.graphs.batch import GraphBatch
from hexzero.nn import onnx


def test_onnxruntime_plays_as_the_network_does_on_another_board(cli, run_dir, tmp_path):
    out = tmp_path / "net.onnx"
    assert cli("export", run_dir, out)[0] == 0
    session = onnxruntime.InferenceSession(out)
    assert json.loads(session.get_modelmeta().custom_metadata_map["game"])["name"] == "hex"
    states = list(ref.random_positions(hexzero.new_game("hex", size=9), 3))[:7]
    batch = GraphBatch.from_states(states, "tactical")
    logits, values = session.run(
        None, {n: t.numpy() for n, t in zip(onnx.INPUTS, batch.tensors(), strict=True)}
    )
    with torch.no_grad():
        expected = hexzero.load_checkpoint(run_dir).network(batch)
    np.testing.assert_allclose(logits, expected[0], atol=1e-4)
    np.testing.assert_allclose(values, expected[1].tanh(), atol=1e-4)
    assert "--force" in cli("export", run_dir, out)[0]


def test_a_model_that_differs_is_not_written(cli, run_dir, tmp_path, monkeypatch):
    run = onnxruntime.InferenceSession.run
    monkeypatch.setattr(
        onnxruntime.InferenceSession, "run", lambda *given: [out + 0.01 for out in run(*given)]
    )
    assert "wrong by 0.01" in cli("export", run_dir, tmp_path / "net.onnx")[0]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["heuristic", "net.onnx"], "has no network"),
        (["pretrained", "nowhere/net.onnx"], "there is no folder"),
        ([ref.DATA / "run-v1", "net.onnx", "--game", "hexo"], "trained on hex, not hexo"),
    ],
)
def test_bad_requests_are_named(cli, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("export", *arguments)[0]
