"""Someone at the page, with a mouse or with a finger."""

import copy
import json
from contextlib import contextmanager

from playwright.sync_api import expect
from ui import serving

PATIENCE = 1000 * serving.PATIENCE  # milliseconds
expect.set_options(timeout=PATIENCE)
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True},
}


class Visitor:
    def __init__(self, browser, client, screen):
        self.client, self.address = client, str(client.base_url)
        self.touch, self.problems = screen.get("has_touch", False), []
        self.context = browser.new_context(**screen)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("weberror", lambda error: self.problems.append(error.error))
        self.context.on("request", self._note_if_outside)
        self.page = self.context.new_page()
        self.leave()

    def _note_if_outside(self, request):
        if not request.url.removeprefix("blob:").startswith(self.address):
            self.problems.append(request.url)

    def tidy(self):
        """Readies the page for another test. Loading it again would cost as much as most tests."""
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.evaluate(
            """() => {
              localStorage.clear();
              scrollTo(0, 0);
              document.querySelector("#analyze:checked")?.click();
              document.querySelector("dialog[open]")?.close();
            }"""
        )
        problems, self.problems = self.problems, []
        assert not problems

    def leave(self):
        """For a page of the same site that runs no script."""
        self.page.goto(f"{self.address}capabilities.json")

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def visit(self, address=None):
        self.page.goto(address or self.address)
        self.page.wait_for_function("() => location.hash === `#game=${document.body.dataset.game}`")

    @contextmanager
    def another_tab(self):
        other = copy.copy(self)
        with self.context.new_page() as other.page:
            other.visit(self.page.url)
            yield other

    def sit(self, moves=(), **settings):
        """Opens a game that was set up without the dialogs."""
        made = self.client.post("api/games", json={"opponent": "here"} | settings)
        game, self.token = made.raise_for_status().json().values()
        for move in moves:
            self.post(game, "move", self.token, move=move)
        entry = [f"game:{game}", json.dumps({"token": self.token})]
        self.page.evaluate("entry => localStorage.setItem(...entry)", entry)
        self.visit(f"{self.address}#game={game}")
        return game

    def post(self, game, action, token="", **body):
        path, seat = f"api/games/{game}/{action}", {"X-Seat": token}
        return self.client.post(path, json=body, headers=seat).raise_for_status().json()

    def admit_guest(self):
        """Gives the other seat to a script, and returns a function that moves for it."""
        game, invitation = self.game, self["#invite-link"].input_value().rpartition("=")[2]
        token = self.post(game, "join", invitation=invitation)["token"]
        return lambda move: self.post(game, "move", token, move=move)

    @property
    def game(self):
        return self.page.url.partition("#game=")[2].partition("&")[0]

    def held(self, game=None):
        """The game as the server has it."""
        return self.client.get(f"api/games/{game or self.game}").raise_for_status().json()

    def hear_no_news(self):
        """Polls come one at a time, so none is on its way once one has been held back."""
        held = []
        self.page.route("**/*since=*", lambda route: held.append(route.fulfill(status=204)))
        serving.until(lambda: self.page.evaluate("1") and held)

    def press(self, selector, **options):
        (self[selector].tap if self.touch else self[selector].click)(**options)

    def box(self, selector):
        """Found and measured in one step, since any answer from the server redraws the marks."""
        expect(self[selector].first).to_be_attached()
        measure = "s => [...document.querySelectorAll(s)].at(-1).getBoundingClientRect().toJSON()"
        return self.page.evaluate(measure, selector)

    def middle(self, selector):
        """Of the last element that matches."""
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def centre(self, cell):
        return self.middle(f"[data-cell='{cell}']")

    def type(self, move):
        self["#move"].fill(move)
        self["#move"].press("Enter")

    def press_at(self, point):
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(*point)

    def place(self, *cells):
        for cell in cells:
            self.press(f".playable .empty[data-cell='{cell}']")
            expect(self[f".empty[data-cell='{cell}']"]).to_have_count(0)

    def choose(self, **fields):
        """Fills in the open dialog for a game, and starts it."""
        for name, value in fields.items():
            self[f"#setup [name={name}]"].select_option(str(value))
        self.press("#start")
        expect(self["#setup"]).to_be_hidden()

    def new_game(self, **fields):
        self.press("#new")
        self.choose(**fields)

    def paste(self, text):
        self.press("#load")
        self["#pasted"].fill(text)
        self.press("#open")

    def upload(self, data):
        self["#file"].set_input_files({"name": "game", "mimeType": "text/plain", "buffer": data})

    def save(self, button="#save"):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path()

    def sees_stones(self, count):
        expect(self[".stone"]).to_have_count(count)

    def sees_inside(self, inner, outer):
        """Waits until every element of `inner` lies within the box of `outer`."""
        self.page.wait_for_function(
            """([inner, outer]) => {
              const frame = document.querySelector(outer).getBoundingClientRect();
              const boxes = [...document.querySelectorAll(inner)]
                .map(node => node.getBoundingClientRect());
              return boxes.length && boxes.every(box =>
                box.left >= frame.left - 1 && box.right <= frame.right + 1 &&
                box.top >= frame.top - 1 && box.bottom <= frame.bottom + 1);
            }""",
            arg=[inner, outer],
        )
