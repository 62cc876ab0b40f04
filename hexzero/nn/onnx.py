"""A network as an ONNX model, checked against onnxruntime."""

import copy
import json
import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn

from hexzero.base.errors import InputError
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network

try:
    import onnxruntime
    import onnxscript  # noqa: F401  (torch's exporter needs it)
except ImportError:
    raise InputError('export needs ONNX: in the checkout, pip install ".[onnx]"') from None

INPUTS = ("x", "neighbors", "node_graph", "node_ptr")
TOLERANCE = 1e-3


class _Flat(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, x: Tensor, neighbors: Tensor, node_graph: Tensor, node_ptr: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits, scores = self.network(GraphBatch(x, neighbors, node_graph, node_ptr))
        return logits, scores.tanh()


def to_onnx(network: Network) -> tuple[bytes, float]:
    """The model, and its largest difference from `network` on batches of other sizes."""
    spec, flat = network.spec, _Flat(copy.deepcopy(network).cpu()).eval()
    states = random_positions(spec, 24)
    traced, *checked = (
        GraphBatch.from_states(some, spec.encoder).tensors()
        for some in (states[:3], states[:1], states)
    )
    free = {0: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the packages that it lacks
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                flat,
                traced,
                input_names=INPUTS,
                output_names=["logits", "values"],
                dynamic_shapes=[free] * len(INPUTS),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise InputError(f"torch cannot export this network: {cause}") from None
    assert program
    program.model.metadata_props.update(
        game=json.dumps(spec.game.model_dump()),
        encoder=spec.encoder,
        encoder_version=str(spec.batch.version),
        features=json.dumps(spec.batch.features),
    )
    model = program.model_proto.SerializeToString()

    onnxruntime.disable_telemetry_events()
    session, worst = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"]), 0.0
    for tensors in checked:
        feed = {name: tensor.numpy() for name, tensor in zip(INPUTS, tensors, strict=True)}
        with torch.no_grad():
            expected = torch.cat(flat(*tensors)).numpy()
        gap = float(np.abs(np.concatenate(session.run(None, feed)) - expected).max())
        if not gap <= TOLERANCE:
            raise InputError(f"the exported model is wrong by {gap:.2g} under onnxruntime")
        worst = max(worst, gap)
    return model, worst
