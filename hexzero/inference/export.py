"""A network as search runs it: a frozen copy, which changes only when it is given new weights."""

import torch
from torch import Tensor

from hexzero._core import PackedNetwork
from hexzero.base.errors import InputError
from hexzero.base.storage import Arrays
from hexzero.devices import fast_paths
from hexzero.devices.device import precision, reduced_precision, with_index
from hexzero.graphs.batch import GraphBatch
from hexzero.kernels import cpu_blocks, cpu_ops
from hexzero.nn.checkpoint import load_weights, weights_of
from hexzero.nn.network import Network


def _rebuilt(network: Network) -> Network:
    """From its spec, as a checkpoint or a worker would have it, so that all of them agree."""
    with torch.random.fork_rng(devices=[]):
        twin = Network(network.spec)
    if [*map(type, twin.modules())] != [*map(type, network.modules())]:
        raise InputError(
            "this network's layers are not those that its spec builds: "
            "name your own in model.block or model.network"
        )
    return twin.eval().requires_grad_(False)


def _pack(network: Network, bits: int) -> PackedNetwork:
    """Kernels that lack so few bits take the next width up."""
    blocks, pooled, normalised = cpu_blocks.flatten(network.describe_blocks(), network.before_heads)
    stem = network.stem
    parts = [stem.weight, stem.bias, network.policy.weight, *network.value.parameters()]
    ends = torch.cat([part.flatten() for part in parts])
    channels, features = stem.weight.shape
    siblings = network.inputs.siblings
    return PackedNetwork(
        blocks.numpy(), pooled, normalised, ends.numpy(), features, channels, siblings, bits
    )


class Export:
    """Takes a network's spec and weights, and leaves the network as it is. Hooks are not copied.

    On a CPU, a network whose parts are all of known kinds is `packed` for the core, with the fast
    paths that are allowed when the export is made. A `precise` one keeps to 16 bits or more, for
    when no search gains by the speed of 8.
    """

    def __init__(self, network: Network, device: torch.device, precise: bool = False) -> None:
        self.spec, self.device = network.spec, with_index(device)  # the current GPU may change
        self.network = own = _rebuilt(network).to(self.device)
        # Exports with the same one differ only in their weights. A notebook may redefine a class.
        kinds, shapes = map(type, own.modules()), (t.shape for t in own.state_dict().values())
        self.architecture = own.spec.model.model_dump_json(), repr(own.inputs), *kinds, *shapes
        self._native = own.standard and cpu_ops.suits(own.stem.weight.T)
        self._bits = 32
        if fast_paths.allowed("fixed_point"):
            self._bits = 8 if fast_paths.allowed("int8") and not precise else 16
        self.refresh(weights_of(network))
        if device.type == "cuda":
            # Triton compiles for seconds at a first batch, which must not be on a move's clock.
            first = GraphBatch.from_states([self.spec.game.start()], self.spec.encoder)
            self.forward(first.to(self.device))

    def refresh(self, weights: Arrays) -> None:
        """Its lanes answer with these from their next batch on."""
        load_weights(self.network, weights)
        self.packed = _pack(self.network, self._bits) if self._native else None
        self.edition = object()  # tells these weights from all others

    @torch.no_grad()
    def forward(self, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """Each node's logit and each graph's value, layer by layer in torch."""
        with reduced_precision(self.device), cpu_ops.fixed_point():
            logits, scores = self.network(batch)
        if precision(self.device) == torch.float16:
            scores = scores.where(scores.isfinite(), torch.nan)  # or tanh would hide an overflow
        return logits, scores.tanh()
