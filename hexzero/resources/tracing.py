"""How much memory a network takes, measured on a shallow copy and a few positions."""

import weakref
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from hexzero.devices import fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.nn.examples import random_positions
from hexzero.nn.network import Network
from hexzero.nn.spec import NetworkSpec


def shallow(spec: NetworkSpec, blocks: int) -> Network:
    """The whole network is not built, since it may be what does not fit."""
    pool_every = min(1, spec.model.pool_every)
    model = spec.model.model_copy(update={"blocks": blocks, "pool_every": pool_every})
    with torch.random.fork_rng(devices=[]):
        return Network(spec.model_copy(update={"model": model}))


def weight_bytes(spec: NetworkSpec) -> int:
    network = shallow(spec, 1)
    whole, block = (
        sum(tensor.nbytes for tensor in part.state_dict().values())
        for part in (network, network.blocks)
    )
    return whole + (spec.model.blocks - 1) * block


class _Timeline(TorchDispatchMode):
    """The bytes that are alive after each operation, of those allocated inside."""

    def __init__(self) -> None:
        super().__init__()
        self._alive: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        self.totals: list[int] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if not (func.is_view or func._schema.is_mutable):
            tensors = [leaf for leaf in tree_leaves(result) if isinstance(leaf, Tensor)]
            self._alive.update(t.untyped_storage() for t in tensors if t.layout == torch.strided)
        self.totals.append(sum(storage.nbytes() for storage in self._alive))
        return result


def _timeline(network: Network, batch: GraphBatch, dtype: torch.dtype) -> list[int]:
    network.zero_grad()
    with _Timeline() as timeline, torch.set_grad_enabled(network.training):
        with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            outputs = network.outputs(batch)
        if network.training:
            torch.stack([out.float().square().mean() for out in outputs.values()]).sum().backward()
    return timeline.totals


def _peak(network: Network, nodes: float, dtype: torch.dtype) -> float:
    """For each node. The difference of two batches leaves out what does not grow with them."""
    encoder = network.spec.encoder
    states = random_positions(network.spec, 64)
    # Attention needs more for each node in a larger graph.
    state = min(states, key=lambda state: abs(len(state.encode(encoder)["x"]) - nodes))
    batches = [GraphBatch.from_states([state] * count, encoder) for count in (2, 4)]
    with torch.random.fork_rng(devices=[]), fast_paths.without(["cpu_kernels", "triton"]):
        try:
            small, large = (_timeline(network, batch, dtype) for batch in batches)
        except RuntimeError:  # some layers take a narrow type only on a GPU
            small, large = (_timeline(network, batch, torch.float32) for batch in batches)
    if len(small) != len(large):  # it loops over graphs
        return max(large) / len(batches[1].x)
    return max(map(int.__sub__, large, small)) / len(batches[0].x)


def learning_bytes(spec: NetworkSpec, nodes: float, dtype: torch.dtype) -> float:
    """The peak of a step in plain torch, for each node of graphs that have about so many."""
    first = _peak(shallow(spec, 1), nodes, dtype)
    if spec.model.network or spec.model.blocks == 1:
        return first
    return first + (spec.model.blocks - 1) * (_peak(shallow(spec, 2), nodes, dtype) - first)


def searching_bytes(spec: NetworkSpec, nodes: float, dtype: torch.dtype) -> float:
    """The same for a forward pass, which keeps nothing from one block to the next."""
    return _peak(shallow(spec, 1).eval(), nodes, dtype)
