"""A real `hexzero serve` on a loopback port, and requests to one."""

import subprocess
import sys
import time

PATIENCE = 60  # seconds


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Server:
    def __init__(self, *arguments, env=None):
        self._arguments, self._env, self.address = list(map(str, arguments)), env, ":0/"
        self.start()

    def start(self):
        """On a free port, and the next time on the same one."""
        port = self.address.rpartition(":")[2].rstrip("/")
        command = [sys.executable, "-P", "-m", "hexzero", "serve", "--port", port, *self._arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=self._env)
        self.address = self.process.stdout.readline().split()[-1]

    def kill(self):
        with self.process:
            self.process.kill()


class Seat:
    """One person at one game, without a browser."""

    def __init__(self, client, game, token):
        self.client, self.game, self.token = client, game, token

    @classmethod
    def new(cls, client, *moves, **settings):
        made = client.post("api/games", json={"opponent": "here"} | settings).raise_for_status()
        seat = cls(client, *made.json().values())
        for move in moves:
            seat.do("move", move=move)
        return seat

    def other(self, name):
        return Seat(self.client, self.game, name.ljust(30, "-"))

    def guest(self):
        guest = self.other("guest")
        guest.do("join", invitation=self.view()["invitation"])
        return guest

    def ask(self, method, action="", body=None, **query):
        path = f"api/games/{self.game}/{action}".rstrip("/")
        query = {name: value for name, value in query.items() if value is not None}
        headers = {"X-Seat": self.token}
        return self.client.request(method, path, json=body, params=query, headers=headers)

    def tried(self, action, at=None, **body):
        return self.ask("POST", action, body, at=at)

    def do(self, action, at=None, **body):
        return self.tried(action, at, **body).raise_for_status().json()

    def view(self, **query):
        return self.ask("GET", **query).raise_for_status().json()

    def saved(self, **query):
        return self.ask("GET", "record", **query).raise_for_status().text

    def lines(self):
        """The game's own, and then the side lines."""
        main, *others = ([step["text"] for step in line["steps"]] for line in self.view()["lines"])
        return [" ".join(texts) for texts in (main[1:], *others)]

    def at(self, text):
        """The id of the first position that a move of that name leads to. `start` is the start."""
        steps = [step for line in self.view()["lines"] for step in line["steps"]]
        return next(step["id"] for step in steps if text in (step["text"], "start"))
