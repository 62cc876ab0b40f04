import functools
import os
import shutil
import subprocess
import sys

import httpx
import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--disable-software-rasterizer",
]
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True},
}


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


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server, timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")  # while Playwright runs, no other test can start an event loop
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="module", params=SCREENS)
def visitor(request, browser, client):
    """Gives a person by name. Each has a browser of their own, which tests share."""
    from ui.visitor import Visitor

    yield functools.cache(lambda name: Visitor(browser, client, SCREENS[request.param]))
    for context in browser.contexts:
        context.close()


@pytest.fixture
def me(visitor):
    yield visitor("me")
    visitor("me").tidy()


@pytest.fixture
def guest(visitor):
    yield visitor("guest")
    visitor("guest").leave()
    visitor("guest").tidy()
