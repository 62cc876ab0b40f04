"""Which fast paths this process may take.

Each has a slower fallback. The two round differently, and agree within the probe's tolerances.
"""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import get_args

from hexzero._core import kernel_name, kernel_names, use_kernels
from hexzero.base.errors import InputError
from hexzero.config.device import FastPath

log = logging.getLogger(__name__)

_KERNEL_PATHS = {"simd", "avx512"}

# A path is off while any open block has it off, since blocks on several threads end in any order.
_lock = threading.Lock()
_blocks: dict[object, set[FastPath]] = {None: set()}
_own_block: ContextVar[object] = ContextVar("own_block", default=None)
_off: frozenset[FastPath] = frozenset()
_unrestricted_kernels = ""


def named(names: Iterable[str]) -> frozenset[FastPath]:
    """The paths that a user has listed."""
    listed, known = {names} if isinstance(names, str) else set(names), get_args(FastPath)
    if unknown := sorted(map(repr, listed.difference(known))):
        raise InputError(f"no such fast path: {unknown[0]}. Choose from {', '.join(known)}")
    return frozenset(path for path in known if path in listed)


def allowed(path: FastPath) -> bool:
    return path not in _off


def switched_off() -> frozenset[FastPath]:
    return _off


def _apply() -> None:
    global _off, _unrestricted_kernels
    before, _off = _off & _KERNEL_PATHS, frozenset().union(*_blocks.values())
    if before == _off & _KERNEL_PATHS:
        return
    if not before:
        _unrestricted_kernels = kernel_name()
    if not allowed("simd"):
        use_kernels("portable")
    elif not allowed("avx512"):  # AVX-VNNI is its integer instructions on narrower vectors
        wide = "avx512vnni", "avx512", "avxvnni"
        use_kernels(next(name for name in kernel_names() if name not in wide))
    else:
        use_kernels(_unrestricted_kernels)


def switch_off(paths: Iterable[FastPath]) -> None:
    with _lock:
        _blocks.get(_own_block.get(), _blocks[None]).update(paths)
        _apply()


def give_up(path: FastPath, reason: object) -> None:
    """Switches off a path that has failed, and says so."""
    log.warning("going on without %s, which failed: %s", path, reason)
    switch_off([path])


@contextmanager
def without(paths: Iterable[FastPath]) -> Iterator[set[FastPath]]:
    """What is switched off on entry, or inside the block, comes back at its end. It gives both."""
    key, off = object(), set(paths)
    token = _own_block.set(key)
    try:
        with _lock:
            _blocks[key] = off
            _apply()
        yield off
    finally:
        with _lock:
            _blocks.pop(key, None)
            _apply()
        _own_block.reset(token)
