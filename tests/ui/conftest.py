import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def server():
    """The address of a real `hexzero serve` on a free loopback port."""
    command = [sys.executable, "-P", "-m", "hexzero", "serve", "--port", "0"]
    command += ["--allow-origin", "HTTPS://Bots.example:443/play"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.kill()
