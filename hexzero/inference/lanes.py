"""The two ways from a pool of leaves to an export and back: in the core, and in torch."""

from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor

from hexzero.devices import fast_paths
from hexzero.devices.device import precision
from hexzero.inference import cuda_graphs
from hexzero.inference.driving import Lane, Outputs, Pool
from hexzero.inference.export import Export
from hexzero.inference.padding import SMALL_BATCH, pad, padded_shape

PADDED_ON = {"cuda", "mps"}

_capturable: dict[Hashable, bool] = {}  # by architecture, so that its trial and warning come once


def make_lane(export: Export) -> Lane:
    """Any number of lanes may share an export."""
    return TorchLane(export) if export.packed is None else NativeLane(export)


class NativeLane:
    """The core runs the whole network, and no tensor is touched."""

    def __init__(self, export: Export) -> None:
        self.export, self._buffers = export, export.spec.buffers()

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        self._buffers.reserve(graphs, nodes)
        pool.write(*self._buffers.arrays)
        self._graphs = graphs

    def wait(self) -> Outputs:
        packed, (x, neighbors, _, node_ptr) = self.export.packed, self._buffers.arrays
        assert packed is not None
        return packed.evaluate(x, neighbors, node_ptr, self._graphs, torch.get_num_threads())


class TorchLane:
    """On CUDA it copies from pinned memory and replays a graph, while the host goes on searching.

    Other devices take the same steps without the graph, and a network that cannot be captured
    without the padding too.
    """

    def __init__(self, export: Export) -> None:
        self.export, self._cuda = export, export.device.type == "cuda"
        self._padded = export.device.type in PADDED_ON
        if self._padded:
            if export.architecture not in _capturable:
                _capturable[export.architecture] = export.network.capturable
            self._padded = _capturable[export.architecture]
        self._owner = cuda_graphs.owner_of(export.device) if self._padded else None
        self._buffers = export.spec.buffers(pinned=self._cuda)

    def start(self, pool: Pool, graphs: int, nodes: int) -> None:
        buffers, owner = self._buffers, self._owner
        shape = padded_shape(graphs, nodes) if self._padded else (graphs, nodes)
        buffers.reserve(*shape)
        pool.write(*buffers.arrays)
        batch = pad(buffers, graphs, nodes, shape) if self._padded else buffers.batch.head(*shape)
        self._inputs = batch.to(self.export.device) if owner is None else owner.upload(batch)
        self._outputs = buffers.by_node[:nodes], buffers.by_graph[:graphs]
        self._launch()

    def _launch(self) -> None:
        self._in_fp16 = precision(self.export.device) == torch.float16
        for target, source in zip(self._outputs, self.forward(), strict=True):
            target.copy_(source[: len(target)], non_blocking=self._cuda)
        if self._cuda:
            # The wait for a large batch sleeps, and leaves its core to search. Others spin.
            self._done = torch.cuda.Event(blocking=len(self._outputs[0]) > SMALL_BATCH)
            self._done.record(torch.cuda.current_stream(self.export.device))

    def forward(self) -> tuple[Tensor, Tensor]:
        """The logits and values of the batch that was last started, left on the device."""
        if self._owner is None:
            return self.export.forward(self._inputs)
        return self._owner.run(self.export, self._inputs)

    def wait(self) -> Outputs:
        if self._cuda:
            self._done.synchronize()
        outputs = self._outputs[0].numpy(), self._outputs[1].numpy()
        if self._in_fp16 and not all(np.isfinite(numbers).all() for numbers in outputs):
            if fast_paths.allowed("fp16"):  # another lane may have given it up already
                fast_paths.give_up("fp16", "this network overflows it")
            self._launch()
            return self.wait()
        return outputs
