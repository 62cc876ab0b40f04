import contextlib
import functools
import os
import shutil

import httpx
import pytest
from ui.serving import Server

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
    "--disable-software-rasterizer",
]


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `hexzero serve`."""
    data, origin = tmp_path_factory.mktemp("games"), "HTTPS://Bots.example:443/play"
    running = Server("--data", data, "--allow-origin", origin)
    yield running.address
    running.kill()


@pytest.fixture(scope="session")
def roster():
    from hexzero.ui.web.roster import Roster

    return Roster({})


@pytest.fixture
def started(roster, tmp_path):
    """Gives a client of a new server in this process. All keep their games in `tmp_path`."""
    from fastapi.testclient import TestClient

    from hexzero.ui.web.app import create_app
    from hexzero.ui.web.store import Store

    with contextlib.ExitStack() as stack:

        def start(store=None):
            app = create_app(roster, store or Store(tmp_path))
            return stack.enter_context(TestClient(app, "http://localhost/"))

        yield start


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


@pytest.fixture(scope="module", params=["desktop", "phone"])
def visitor(request, browser, client):
    """Gives a person by name. Each has a browser of their own, which tests share."""
    from ui.visitor import SCREENS, Visitor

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
