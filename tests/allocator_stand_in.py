"""CUDA's caching allocator, fed with the allocations of tensors on the CPU.

The rules are those of c10/cuda/CUDACachingAllocator.cpp for blocks over 1 MB: the smallest free
block that fits is split, and free blocks join only within the segment that they were cut from.
"""

import weakref

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

MB = 1 << 20


class Allocator(TorchDispatchMode):
    """Each allocation counts `scale` times, so that a small batch stands for a large one."""

    def __init__(self, scale=1):
        super().__init__()
        self.scale, self.live, self.peak = scale, {}, 0
        self.segments = []  # each is a list of blocks, as [size, owner or None]

    @property
    def reserved(self):
        return sum(size for segment in self.segments for size, _ in segment)

    def empty_cache(self):
        self.segments = [s for s in self.segments if any(owner for _, owner in s)]

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **kwargs or {})
        if not (operation.is_view or operation._schema.is_mutable):
            for tensor in tree_leaves(result):
                if isinstance(tensor, torch.Tensor):
                    self._take(tensor.untyped_storage())
        return result

    def _take(self, storage):
        key, size = storage._cdata, storage.nbytes() * self.scale
        if key in self.live or size <= MB:
            return
        self.live[key] = size
        self.peak = max(self.peak, sum(self.live.values()))
        weakref.finalize(storage, self._free, key)
        fits = [(s, b) for s in self.segments for b in s if b[1] is None and b[0] >= size]
        if not fits:
            block = [20 * MB if size < 10 * MB else -(-size // (2 * MB)) * 2 * MB, None]
            self.segments.append([block])
            fits = [(self.segments[-1], block)]
        segment, block = min(fits, key=lambda fit: fit[1][0])
        block[1] = key
        if block[0] - size > MB:
            segment.insert(segment.index(block) + 1, [block[0] - size, None])
            block[0] = size

    def _free(self, key):
        del self.live[key]
        for segment in self.segments:
            joined = []
            for size, owner in segment:
                if owner in (key, None) and joined and joined[-1][1] is None:
                    joined[-1][0] += size
                else:
                    joined.append([size, None if owner == key else owner])
            segment[:] = joined
