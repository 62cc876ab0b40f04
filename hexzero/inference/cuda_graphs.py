"""The one owner of a process's CUDA graphs, which never destroys one.

Destroying a graph frees the cuBLAS workspace of the stream that it was captured on, and every other
graph from that stream still writes there (pytorch/pytorch#193402). So graphs last as long as the
process. They stay few because they belong to an architecture and not to a network: each runs the
owner's own export, which takes the caller's weights whenever it holds others.
"""

import copy
import gc
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from hexzero.devices import fast_paths
from hexzero.devices.device import precision
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.export import Export
from hexzero.kernels import ops

MAX_GRAPHS = 256  # on one device. Later shapes and architectures run without a graph

_lock = threading.RLock()  # torch allows one capture at a time, and graphs share their memory
_owners: dict[torch.device, "GraphOwner"] = {}


def evaluation_bytes(device: torch.device, channels: int) -> int:
    """For each node of a batch. About 5 copies of a layer are alive, and with a gather 8 more."""
    return channels * precision(device).itemsize * (6 if ops.fuses(device, channels) else 14)


def _tensors(export: Export) -> list[Tensor]:
    return [*export.network.parameters(), *export.network.buffers()]


@dataclass(frozen=True)
class _Program:
    graph: torch.cuda.CUDAGraph
    model: Export
    inputs: GraphBatch
    outputs: tuple[Tensor, Tensor]


@contextmanager
def _no_collection() -> Iterator[None]:
    """Collecting anyone's dead graph would abort a capture (pytorch/pytorch#161037)."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class GraphOwner:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        # torch deals out 32 streams of each priority in turn. Other code's graphs are captured on
        # those of normal priority, so destroying them leaves this stream's workspace alone.
        self._capture_stream = torch.cuda.Stream(device, priority=-1)
        self._copy_stream = torch.cuda.Stream(device)
        self._memory = torch.cuda.graph_pool_handle()
        self._reserved = 0  # the bytes of that pool's largest block
        self._last_replay = torch.cuda.Event()
        self._models: dict[Hashable, Export] = {}
        self._programs: dict[Hashable, _Program] = {}
        self._graphs: list[torch.cuda.CUDAGraph] = []  # with any whose capture failed
        self._failed = False

    def __len__(self) -> int:
        return len(self._graphs)

    def upload(self, batch: GraphBatch) -> GraphBatch:
        """Copies from pinned memory, while the device is still at work on the batch before."""
        if self._failed:  # torch 2.11 would never free what record_stream saw (pytorch#180395)
            return batch.to(self._device)
        with torch.cuda.stream(self._copy_stream):
            batch = batch.to(self._device)
        stream = torch.cuda.current_stream(self._device)
        stream.wait_stream(self._copy_stream)
        for tensor in batch.tensors():
            tensor.record_stream(stream)
        return batch

    def run(self, export: Export, batch: GraphBatch) -> tuple[Tensor, Tensor]:
        """`export.forward`, as a replay if possible."""
        width = None if export.network.built_in else batch.width  # which only a user's parts read
        key = export.architecture, batch.graphs, len(batch.x), width, fast_paths.switched_off()
        with _lock, torch.cuda.device(self._device), torch.inference_mode(False), torch.no_grad():
            stream = torch.cuda.current_stream()
            stream.wait_event(self._last_replay)  # in case that was on another stream
            if key not in self._programs and len(self) < MAX_GRAPHS:
                self._capture(key, export, batch)
            if (program := self._programs.get(key)) is None:
                return export.forward(batch)
            if program.model.edition is not export.edition:
                torch._foreach_copy_(_tensors(program.model), _tensors(export))
                program.model.edition = export.edition
            for target, source in zip(program.inputs.tensors(), batch.tensors(), strict=True):
                target.copy_(source)
            program.graph.replay()
            # The next graph to run may use the outputs' memory for its activations.
            logits, values = (tensor.clone() for tensor in program.outputs)
            self._last_replay.record(stream)
        return logits, values

    def _capture(self, key: Hashable, export: Export, batch: GraphBatch) -> None:
        if self._failed or not fast_paths.allowed("cuda_graphs"):
            return
        if export.architecture not in self._models:
            self._models[export.architecture] = copy.deepcopy(export)
        model = self._models[export.architecture]
        x, links, owners, starts = (tensor.clone() for tensor in batch.tensors())
        inputs = GraphBatch(x, links, owners, starts, batch.width)
        # Libraries set themselves up and Triton compiles on first use, which cannot be captured.
        model.forward(batch)
        graph = torch.cuda.CUDAGraph()
        self._graphs.append(graph)
        try:
            with (
                _no_collection(),
                # If the capture fails, torch leaves its stream as the current one.
                torch.cuda.stream(torch.cuda.current_stream()),
                torch.cuda.graph(
                    graph, self._memory, self._capture_stream, capture_error_mode="thread_local"
                ),
            ):
                channels = model.spec.model.channels
                self._reserve(len(batch.x) * evaluation_bytes(self._device, channels))
                outputs = model.forward(inputs)
        except RuntimeError as error:
            self._failed = True
            fast_paths.give_up("cuda_graphs", f"the network could not be captured: {error}")
        else:
            self._programs[key] = _Program(graph, model, inputs, outputs)

    def _reserve(self, needed: int) -> None:
        """Puts one block in the pool, for this graph and its like to split.

        The allocator never joins the blocks of smaller graphs, so as batches grew each of the
        many sizes would otherwise add all of its memory to the pool.
        """
        if needed > self._reserved:
            self._reserved = 2 * needed
            torch.empty(self._reserved, dtype=torch.uint8, device=self._device)


def owner_of(device: torch.device) -> GraphOwner | None:
    """None if the device has no CUDA graphs. A GPU must be named with its index."""
    if device.type != "cuda":
        return None
    with _lock:
        if device not in _owners:
            _owners[device] = GraphOwner(device)
        return _owners[device]
