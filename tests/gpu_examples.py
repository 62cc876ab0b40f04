"""Networks and positions for the tests of inference and devices."""

import numpy as np
import reference as ref
import torch

from hexzero import _core
from hexzero.config.base import parse
from hexzero.devices.device import CPU
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.export import Export
from hexzero.inference.lanes import make_lane
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec


def network_for(game="hex", seed=0, encoder="tactical", **model):
    """No weight is left at zero."""
    torch.manual_seed(seed)
    spec = parse(NetworkSpec, {"game": {"name": game}, "encoder": encoder, "model": model})
    network = Network(spec)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.02 * torch.randn_like(parameter)
    return network


def some_states(key="hex", count=5):
    return list(ref.random_positions(ref.variant(key), 0))[1:-1:3][:count]


def lane_for(network, device=CPU, **options):
    return make_lane(Export(network, device, **options))


def start_lane(lane, states):
    pool = _core.SearchPool(states[0], "tactical", _core.SearchOptions())
    pool.start(states, range(len(states)), False)
    lane.start(pool, *pool.collect(10**7))


def lane_outputs(lane, states):
    start_lane(lane, states)
    return np.concatenate(lane.wait())


def direct_outputs(network, states):
    with torch.no_grad():
        logits, scores = network(GraphBatch.from_states(states, "tactical"))
    return torch.cat([logits, scores.tanh()]).numpy()
