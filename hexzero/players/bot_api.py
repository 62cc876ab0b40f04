"""A HeXO bot behind the stateless HTTP API as a player."""

import json
import time
from typing import Any

import httpx

from hexzero._core import State
from hexzero.base.errors import Fault, InputError
from hexzero.config.base import parse
from hexzero.games import UNLIMITED_MOVES, Move, new_game
from hexzero.players.base import BuiltInPlayer
from hexzero.records.bot_api import DEFAULT_ROOT, VERSION, Board, TurnReply, TurnRequest

MAX_REPLY_BYTES = 1 << 20


class BotApiPlayer(BuiltInPlayer):
    """The API deals in whole turns, so the second stone is kept until it is asked for."""

    interleaves = False

    def __init__(self, address: str, seconds: float, timeout: float) -> None:
        self.name, self.start = address, new_game("hexo")
        self._seconds, self._timeout = seconds, timeout + seconds
        self._second: tuple[int, Move] | None = None
        self._requests = 0
        self._client = httpx.Client(timeout=self._timeout, trust_env=False)
        try:
            index = httpx.URL(
                address.removesuffix("capabilities.json").rstrip("/") + "/capabilities.json"
            )
            self._features = self._request("GET", index)["stateless"]["versions"][VERSION] or {}
            self._url = index.join(
                self._features.get("api_root", DEFAULT_ROOT).rstrip("/") + "/turn"
            )
        except (Fault, httpx.InvalidURL) as error:
            self.close()
            raise InputError(f"no HeXO bot answers at {address}: {error}") from None
        except (LookupError, TypeError, AttributeError):
            self.close()
            raise InputError(f"{address} does not offer the stateless {VERSION} API") from None

    def check_game(self, state: State) -> None:
        standard = new_game("hexo", max_moves=UNLIMITED_MOVES).options
        if {**state.options, "max_moves": UNLIMITED_MOVES} != standard:
            raise InputError(f"{self.name} plays only HeXO with six in a row and radius 8")

    def close(self) -> None:
        self._client.close()

    def _request(self, method: str, url: httpx.URL, body: object = None) -> Any:
        deadline, data = time.monotonic() + self._timeout, b""
        try:
            with self._client.stream(method, url, json=body) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise Fault("its reply is too long or too slow")
            if not response.is_success:
                raise Fault(f"it answered with status {response.status_code}: {data[:100]!r}")
            return json.loads(data)
        except httpx.HTTPError as error:
            raise Fault(f"{type(error).__name__}: {error}") from None
        except (ValueError, RecursionError):
            raise Fault(f"its reply is not JSON: {data[:60]!r}") from None

    def choose(self, state: State) -> Move:
        self.check_game(state)
        if self._second and self._second[0] == state.key:
            return self._second[1]
        if state.stones_left != 2:
            raise InputError("the bot API cannot start in the middle of a turn")
        self._requests += 1
        request = TurnRequest(
            board=Board.of(state),
            time_limit=self._seconds or None,
            request_id=self._requests if self._features.get("request_id") else None,
        )
        answer = self._request("POST", self._url, request.model_dump(exclude_none=True))
        try:
            reply = parse(TurnReply, answer)
            first, *second = (piece.move() for piece in reply.move.pieces)
            after = state.copy()
            after.play(first)
            if not after.is_terminal:
                if not second:
                    raise ValueError("it sent one stone for a turn of two")
                after.copy().play(second[0])
                self._second = after.key, second[0]
        except ValueError as error:
            raise Fault(str(error)) from None
        if request.request_id is not None and reply.request_id not in (None, request.request_id):
            raise Fault("it answered another request")
        return first
