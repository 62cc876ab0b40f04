import subprocess
import sys

import pytest


@pytest.fixture(scope="module")
def server():
    """The address of a real `hexzero serve` on a free loopback port."""
    command = [sys.executable, "-P", "-m", "hexzero", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()
