"""A strict stand-in for CUDA's streams and graphs, on CPU tensors.

Like the real thing, a capture records operations on memory, and a replay runs no Python of the
caller's. Unlike it, misuse raises. The rules are those of aten/src/ATen/cuda/CUDAGraph.cpp:

- A graph keeps nothing alive that was allocated before its capture.
- Destroying a graph frees the cuBLAS workspace of the stream that it was captured on.
- Graphs that share a pool may overwrite each other's outputs.
- Nothing may wait for the device during a capture, and no graph may be destroyed. The host waits
  to read a tensor, to learn a shape that depends on the data, and to copy from unpinned memory.
- In torch 2.11 the allocator never learns that a failed capture is over, and so never frees what
  was given to `record_stream` (pytorch/pytorch#180395).
"""

import gc
import weakref
from collections import Counter
from contextlib import contextmanager, nullcontext

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from hexzero.inference import cuda_graphs, lanes

aten = torch.ops.aten
WAITED = "CUDA error: operation not permitted when stream is capturing"


class Misuse(AssertionError):
    pass


class Stream:
    def __init__(self, device=None, priority=0):
        self.priority = priority

    def wait_event(self, event):
        pass

    def wait_stream(self, stream):
        pass


class Event:
    def __init__(self, blocking=False):
        pass

    def record(self, stream):
        pass

    def synchronize(self):
        pass


class Address:
    """Where a tensor was, which does not keep it there."""

    def __init__(self, tensor):
        self.storage = StorageWeakRef(tensor.untyped_storage())
        self.dtype = tensor.dtype
        self.view = tensor.storage_offset(), tensor.shape, tensor.stride()

    def tensor(self):
        storage = torch.UntypedStorage._new_with_weak_ptr(self.storage.cdata)
        if storage is None:
            raise Misuse("a replay used memory that was freed")
        return torch.empty(0, dtype=self.dtype).set_(storage, *self.view)


def waits(operation, args, kwargs):
    if operation in (aten.index.Tensor, aten.index_put_.default, aten.index_put.default):
        masked = any(index is not None and index.dtype == torch.bool for index in args[1])
        return masked and (operation is aten.index.Tensor or args[2].ndim > 0)  # or masked_fill
    if operation is aten.repeat_interleave.Tensor:
        return kwargs.get("output_size") is None
    if operation is aten.lift_fresh.default:  # torch.tensor([...]); one number stays on the host
        return args[0].ndim > 0
    return bool(
        {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*operation.tags}
    )


class NoReading(TorchFunctionMode):
    """The ways to the host that a CPU tensor takes without the dispatcher."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if getattr(function, "__name__", "") in ("tolist", "numpy", "__array__", "cpu"):
            raise RuntimeError(WAITED)
        return function(*args, **kwargs or {})


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.steps, self.allocated = [], []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if waits(operation, args, kwargs or {}):
            raise RuntimeError(WAITED)
        result = operation(*args, **kwargs or {})
        if not operation.is_view and isinstance(tree_leaves(result)[0], torch.Tensor):
            self.steps.append(tree_map_only(torch.Tensor, Address, (args, kwargs or {}, result)))
            self.steps[-1] += (operation,)
            if not operation._schema.is_mutable:
                self.allocated += [t.detach() for t in tree_leaves(result)]
        return result


class Cuda:
    """`install` puts it in place of torch.cuda's functions, and gives the CPU a graph owner."""

    def __init__(self):
        self.alive, self.captures, self.replays, self.faults = weakref.WeakSet(), 0, 0, []
        self.current = self.default = Stream()
        self.capturing = self.capture_failed = False
        self.leaked = []
        self._capture_stream = Stream()
        self._workspaces = Counter()  # how often each stream's has been freed
        self._last_replayed = {}

    def install(self, monkeypatch):
        cuda = self

        class CUDAGraph:
            recorder = None

            def replay(self):
                cuda._replay(self)

            def reset(self):
                if self.recorder is not None:
                    cuda._workspaces[self.stream] += 1
                    self.recorder = None
                    if cuda.capturing:  # a destructor cannot raise
                        cuda.faults.append("a graph was destroyed during a capture")

            __del__ = reset

        for name, stand_in in {
            "CUDAGraph": CUDAGraph,
            "Event": Event,
            "Stream": Stream,
            "current_stream": lambda device=None: self.current,
            "device": lambda device: nullcontext(),
            "graph": self._graph,
            "graph_pool_handle": object,
            "stream": self._stream,
        }.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)

        def record_stream(tensor, stream):
            self.leaked += [tensor] * self.capture_failed

        monkeypatch.setattr(torch.Tensor, "record_stream", record_stream)
        owner = cuda_graphs.GraphOwner(torch.device("cpu"))
        monkeypatch.setattr(cuda_graphs, "owner_of", lambda device: owner)
        monkeypatch.setattr(lanes, "PADDED_ON", {"cpu"})
        monkeypatch.setattr(lanes, "_capturable", {})

    @contextmanager
    def _stream(self, stream):
        before, self.current = self.current, stream
        try:
            yield
        finally:
            self.current = before

    @contextmanager
    def _graph(self, graph, pool=None, stream=None, capture_error_mode="global"):
        stream = stream or self._capture_stream
        if self.capturing or graph.recorder is not None or stream is self.default:
            raise Misuse("a capture needs a new graph, a side stream and no other capture")
        before, self.current, self.capturing = self.current, stream, True
        try:
            with NoReading(), Recorder() as recorder:
                if gc.isenabled():
                    gc.collect()  # as it may at any allocation
                yield
        except RuntimeError:
            self.capture_failed = True
            raise
        finally:
            self.capturing = False
        self.current = before  # as in torch, not after a failure
        graph.recorder, graph.stream, graph.pool = recorder, stream, pool or graph.__hash__()
        graph.workspace = self._workspaces[stream]
        self.alive.add(graph)
        self.captures += 1
        self._spoil(graph)  # a capture computes nothing

    def _spoil(self, graph):
        for tensor in graph.recorder.allocated:
            tensor.fill_(torch.nan if tensor.is_floating_point() else 99)

    def _replay(self, graph):
        if graph.recorder is None or graph.workspace != self._workspaces[graph.stream]:
            raise Misuse("a replay used a cuBLAS workspace that was freed")
        last = self._last_replayed.get(graph.pool, lambda: None)()
        if last is not None and last is not graph:
            self._spoil(last)
        self._last_replayed[graph.pool] = weakref.ref(graph)
        for *step, operation in graph.recorder.steps:
            args, kwargs, results = tree_map_only(Address, Address.tensor, step)
            computed = operation(*args, **kwargs)
            for target, source in zip(tree_leaves(results), tree_leaves(computed), strict=True):
                target.copy_(source)
        self.replays += 1
