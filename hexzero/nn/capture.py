"""Finds out, by trying, what may be done with a `Network` that has users' parts in it."""

import copy
import dataclasses
from typing import Any

import torch

from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.examples import random_positions

GRAPHS = 3


def _with_and_without_padding(network: Any) -> tuple[GraphBatch, GraphBatch]:
    """Padding is graphs of unlinked nodes with any features, or with no nodes."""
    whole = GraphBatch.from_states(random_positions(network.spec, 12)[::3], network.spec.encoder)
    nodes = int(whole.node_ptr[GRAPHS])
    whole.neighbors[nodes:] = -1
    ends = torch.cat([whole.node_ptr, whole.node_ptr[-1:]])
    width = int(ends.diff().max()) + 1
    return dataclasses.replace(whole, node_ptr=ends, width=width), whole.head(GRAPHS, nodes)


def _busy_copy(network: Any, training: bool) -> Any:
    """A layer that starts at zero would hide what comes before it."""
    twin = copy.deepcopy(network).cpu().train(training)
    for parameter in twin.parameters():
        if not parameter.any():
            parameter.uniform_(-0.1, 0.1)
    return twin


@torch.no_grad()
def obstacle_to_padding(network: Any, training: bool) -> str | None:
    """Why further graphs in a batch would change the outputs for the others, if they would."""
    with torch.random.fork_rng(devices=[]), fast_paths.without(["cpu_kernels"]):
        torch.default_generator.manual_seed(0)
        twin, outputs = _busy_copy(network, training), []
        for batch in _with_and_without_padding(network):
            try:
                outputs.append(twin.outputs(batch, heads=training))
            except Exception as error:  # whatever a user's code raises, it is run without padding
                return f"it fails on a padded batch: {error}"
    padded, exact = outputs
    for name, expected in exact.items():
        actual = padded[name][: len(expected)] if expected.ndim else padded[name]
        if actual.shape != expected.shape or not padded[name].isfinite().all():
            return f"its output {name} does not suit a padded batch"
        if (actual - expected).norm() > 1e-4 * expected.norm():
            return f"its output {name} depends on the other graphs of a batch, or on chance"
    return None


@torch.no_grad()
def obstacle_to_capture(network: Any) -> str | None:
    """Tensors on the meta device have no data, so whatever would wait for a GPU raises."""
    try:
        batch = _with_and_without_padding(network)[0].to(torch.device("meta"))
        copy.deepcopy(network).to("meta").eval()(batch)
    except Exception as error:
        return f"its steps depend on the data: {str(error).splitlines()[0]}"
    return obstacle_to_padding(network, training=False)
