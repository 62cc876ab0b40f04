"""Which fast paths this process may take. Each has a slower one that gives the same result."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import get_args

from hexzero import _core
from hexzero.config.device import FastPath
from hexzero.errors import InputError

log = logging.getLogger(__name__)

_off: set[FastPath] = set()


def named(names: Iterable[str]) -> frozenset[FastPath]:
    """The paths that a user has listed."""
    listed, known = {names} if isinstance(names, str) else set(names), get_args(FastPath)
    if unknown := sorted(map(repr, listed.difference(known))):
        raise InputError(f"no such fast path: {unknown[0]}. Choose from {', '.join(known)}")
    return frozenset(listed.intersection(known))


def allowed(path: FastPath) -> bool:
    return path not in _off


def switched_off() -> frozenset[FastPath]:
    return frozenset(_off)


def _choose_kernels() -> None:
    names = _core.kernel_names()
    if not allowed("avx512"):  # AVX-VNNI is its integer instructions on narrower vectors
        names = [name for name in names if name not in ("avx512vnni", "avx512", "avxvnni")]
    _core.use_kernels(names[0] if allowed("simd") else "portable")


def switch_off(paths: Iterable[FastPath]) -> None:
    for path in paths:
        _off.add(path)
        if path in ("simd", "avx512"):
            _choose_kernels()


def give_up(path: FastPath, reason: object) -> None:
    """Switches off a path that has failed, and says so."""
    log.warning("going on without %s, which failed: %s", path, reason)
    switch_off([path])


@contextmanager
def without(paths: Iterable[FastPath]) -> Iterator[None]:
    """What is switched off on entry, or inside the block, comes back at its end."""
    before, kernels = switched_off(), _core.kernel_name()
    switch_off(paths)
    try:
        yield
    finally:
        _core.use_kernels(kernels)
        _off.intersection_update(before)
