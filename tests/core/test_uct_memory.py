"""In a process of its own, since the peak of this one is that of earlier tests."""

import os
import subprocess
import sys

import pytest

import hexzero
from hexzero import _core

PROGRAM = """
import re, sys, hexzero
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
state, before = hexzero.new_game("hex"), peak()
visits = hexzero._core.uct_search(state, 1_000_000, 0, int(sys.argv[1]), 0, memory=8 << 20)[3]
print(sum(visits), peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("threads", [1, 4])
def test_uct_keeps_within_its_memory_and_plays_on(threads):
    plain = os.environ | {"LD_PRELOAD": ""}  # a sanitizer's allocator has memory of its own
    out = subprocess.check_output([sys.executable, "-c", PROGRAM, str(threads)], env=plain)
    playouts, grown = map(int, out.split())
    assert playouts == 1_000_000 and grown < 8 << 20


def test_uct_with_no_room_still_tries_every_move():
    *_, visits = _core.uct_search(hexzero.new_game("hex", size=3), 5000, 0, 1, 0, memory=1)
    assert sum(visits) == 5000 and min(visits) > 0
