"""Any HTP engine as a player."""

import os
import selectors
import shlex
import shutil
import signal
import subprocess
import time
import weakref
from contextlib import suppress

from hexzero._core import State
from hexzero.base.errors import Fault, InputError
from hexzero.games import Move, describe, mover
from hexzero.players.base import RESIGN, BuiltInPlayer, require_board

COLOURS = ("black", "white")
MAX_REPLY_BYTES = 1 << 20
MIN_START_SECONDS = 10  # the first reply may wait for a large program to load


class Refusal(Fault):
    """The engine answered `?`."""


def _end(process: "subprocess.Popen[bytes]") -> None:
    # The whole group goes, so that an engine behind a wrapper script is not left running.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            pipe.close()


class Engine:
    """A process that speaks HTP. Its standard error is drained, and the end of it kept."""

    def __init__(self, arguments: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                arguments, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot start {arguments[0]}: {error.strerror}") from None
        assert self._process.stdin
        os.set_blocking(self._process.stdin.fileno(), False)
        self._output = self._errors = b""
        self.close = weakref.finalize(self, _end, self._process)

    def ask(self, command: str, timeout: float) -> str:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # reading says more about why it has gone
            self._process.stdin.write(f"{command}\n".encode())
        reply = self._read_reply(command, timeout).decode(errors="replace")
        text = reply[1:].lstrip("0123456789").strip()
        if reply[0] == "?":
            raise Refusal(f"it refused {command!r}: {text[:100]!r}")
        return text

    def _read_reply(self, command: str, timeout: float) -> bytes:
        deadline = time.monotonic() + timeout
        with selectors.DefaultSelector() as selector:
            for pipe in (self._process.stderr, self._process.stdout):
                assert pipe
                selector.register(pipe, selectors.EVENT_READ)
            while True:
                self._output = self._output.lstrip(b"\n")
                if self._output[:1] not in b"=?" or len(self._output) > MAX_REPLY_BYTES:
                    raise Fault(f"its answer to {command!r} is not HTP: {self._output[:60]!r}")
                reply, end, rest = self._output.partition(b"\n\n")
                if end:
                    self._output = rest
                    return reply
                if (left := deadline - time.monotonic()) <= 0:
                    raise Fault(f"it did not answer {command!r} within {timeout:g} s")
                for key, _ in selector.select(left):
                    data = os.read(key.fd, 1 << 16)
                    if key.fileobj is self._process.stderr:
                        self._errors = (self._errors + data)[-200:]
                        if not data:
                            selector.unregister(key.fileobj)
                    elif data:
                        self._output += data.replace(b"\r", b"")
                    else:
                        said = self._errors.decode(errors="replace").strip()
                        raise Fault(f"it exited during {command!r}; its last words were {said!r}")


class HtpPlayer(BuiltInPlayer):
    """Sends the engine each position's new stones. After a fault the engine is started afresh."""

    interleaves = False

    def __init__(self, command: str, timeout: float) -> None:
        self.name, self._timeout = f"htp:{command}", timeout
        try:
            self._arguments = [os.path.expanduser(word) for word in shlex.split(command)]  # noqa: PTH111
        except ValueError as error:
            raise InputError(f"{self.name}: {error}") from None
        if not self._arguments or not shutil.which(self._arguments[0]):
            raise InputError(f"{self.name}: there is no such program")
        self._engine: Engine | None = None
        # What the engine's board holds.
        self._rules: str | None = None
        self._stones: dict[Move, int] = {}

    def check_game(self, state: State) -> None:
        require_board(self.name, state)

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = self._rules = None

    def choose(self, state: State) -> Move:
        self.check_game(state)
        side = mover(state)
        try:
            self._show(state)
            move = self._as_move(state, self._ask(f"genmove {COLOURS[side]}").lower())
        except Fault:
            self.close()
            raise
        if move in (RESIGN, "swap"):
            self._rules = None  # engines differ on what these do to the board
        self._stones[move] = side
        return move

    def _ask(self, command: str) -> str:
        if self._engine is None:
            self._engine = Engine(self._arguments)
            return self._engine.ask(command, max(self._timeout, MIN_START_SECONDS))
        return self._engine.ask(command, self._timeout)

    def _show(self, state: State) -> None:
        stones = state.stones()
        if self._rules != describe(state) or not self._stones.items() <= stones.items():
            self._ask("boardsize {0} {0}".format(state.options["size"]))
            for optional in ("clear_board", f"param_game allow_swap {int(state.options['swap'])}"):
                with suppress(Refusal):
                    self._ask(optional)
            self._rules, self._stones = describe(state), {}
        # The mover's stones go first, so that the engine's last move is the opponent's.
        for cell, side in sorted(stones.items(), key=lambda stone: stone[1] != state.to_move):
            if cell not in self._stones:
                self._ask(f"play {COLOURS[side]} {cell}")
        self._stones = stones

    def _as_move(self, state: State, reply: str) -> Move:
        if reply in (RESIGN, "forfeit"):
            return RESIGN
        # Swapping sides leaves the same game as swapping pieces, seen in a mirror.
        move = "swap" if reply in ("swap-pieces", "swap-sides") else reply
        try:
            state.copy().play(move)
        except ValueError as error:
            raise Fault(str(error)) from None
        return state.canonical(move)
