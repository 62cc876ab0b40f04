"""An HTP engine that HexGui can drive."""

import inspect
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from hexzero._core import State
from hexzero.base.bundled import VERSION
from hexzero.base.errors import Fault, InputError
from hexzero.evaluation.analysis import require_analyst
from hexzero.games import Move, describe, new_game, traits
from hexzero.games.mcts import SearchResult
from hexzero.games.moves import parse_move
from hexzero.games.text_board import board_text
from hexzero.players.base import RESIGN, BuiltInPlayer
from hexzero.records.controller import GameController
from hexzero.records.files import read_record
from hexzero.ui import htp_analysis
from hexzero.ui.htp_analysis import spell
from hexzero.ui.htp_clock import Clocks
from hexzero.ui.htp_protocol import Request, parse_colour, parse_number, requests

_ANALYZE_COMMANDS = """\
pspairs/Policy/hz-policy %m
pspairs/Search visits and values/hz-visits %m
gfx/Policy and value/hz-influence %m
var/Best line/hz-line %m
string/Value/hz-value %m
param/Game parameters/param_game
param/Search parameters/param_search"""


class HtpEngine:
    def __init__(self, player: BuiltInPlayer, start: State, out: TextIO) -> None:
        self._player, self._out = player, out
        self._name, self._options = start.game, dict(start.options)
        self._has_swap = traits(start).swap is not None
        # MoHex, and HexGui before 2020, say swap-pieces and mean swap-sides.
        self._pieces_means_sides = False
        self._seconds = {"max_time": 0.0, "max_analysis_time": 30.0}  # 0 is no limit
        self._clocks = Clocks()
        self._request = Request("", [], out)
        self._clear()
        self._commands: dict[str, Callable[..., str | None]] = {
            "name": lambda: "hexzero",
            "version": lambda: VERSION,
            "protocol_version": lambda: "2",
            "list_commands": lambda: "\n".join(sorted(self._commands)),
            "known_command": lambda name: str(name in self._commands).lower(),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear,
            "loadsgf": self._loadsgf,
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": lambda colour: spell(self._choose(parse_colour(colour))),
            "undo": self._undo,
            "showboard": lambda: "\n" + board_text(self._state),
            "all_legal_moves": lambda: " ".join(map(spell, self._position().legal_moves())),
            "final_score": lambda: {0: "B+", 1: "W+", None: "cannot score"}[self._state.winner],
            "time_left": self._time_left,
            "time_settings": self._time_settings,
            "param_game": self._param_game,
            "param_search": self._param_search,
            "hexgui-analyze_commands": lambda: _ANALYZE_COMMANDS,
            "hz-policy": lambda colour: htp_analysis.policy_text(self._analyze(colour)),
            "hz-visits": lambda colour: htp_analysis.visits_text(self._analyze(colour)),
            "hz-influence": lambda colour: htp_analysis.influence_text(self._analyze(colour)),
            "hz-line": lambda colour: htp_analysis.variation_text(self._analyze(colour)),
            "hz-value": lambda colour: htp_analysis.value_text(self._analyze(colour)),
            "gogui-gfx-analyze": self._live_analysis,
            "lz-analyze": self._stream_analysis,
            "kata-analyze": self._stream_analysis,
        }

    def serve(self, lines: Iterable[str]) -> None:
        for request in requests(lines, self._out):
            self._request = request
            try:
                request.reply(self._run(*request.words or [""]) or "")
            except (ValueError, Fault) as error:
                request.reply(" ".join(str(error).split()), failed=True)

    def _run(self, name: str, *arguments: str) -> str | None:
        if name not in self._commands:
            raise InputError(f"unknown command: {name[:40]!a}")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise InputError(f"wrong number of arguments for {name}") from None
        return self._commands[name](*arguments)

    def _clear(self) -> None:
        self._state, self._sides_swapped = new_game(self._name, **self._options), False
        self._history: list[tuple[State, bool]] = []
        self._clocks.restart()

    def _boardsize(self, width: str, height: str | None = None) -> None:
        if parse_number(height or width) != parse_number(width):
            raise InputError("only square boards are supported")
        self._options = dict(new_game(self._name, **self._options | {"size": int(width)}).options)
        self._clear()

    def _loadsgf(self, file: str, number: str | None = None) -> None:
        """The position before that move, or else the last."""
        record = read_record(Path(file))
        if record.start.game != self._name:
            raise InputError(f"{file} is a game of {describe(record.start)}, not of {self._name}")
        if number is not None:
            record = record.through(min(max(0, int(parse_number(number)) - 1), record.last_number))
        allowed = {"swap": self._options["swap"]} if self._has_swap else {}
        self._options = record.start.options | allowed
        self._clear()
        *earlier, self._state = record.positions()
        self._history = [(state, False) for state in earlier]
        self._sides_swapped = 1 in record.skips

    def _position(self, side: int | None = None, swap: bool | None = None) -> State:
        """The board with `side` to move, under the swap setting as it is now."""
        state = self._state
        side = (state.to_move or 0) if side is None else side
        if traits(state).stones_a_turn > 1:
            if state.to_move not in (side, None):
                raise InputError(f"in {describe(state)} the colours must follow the turns")
            return state.copy()
        options = dict(self._options)
        if self._has_swap:
            options["swap"] = swap or (bool(options["swap"]) and not self._sides_swapped)
        return new_game(self._name, **options).with_stones(state.stones(), side)

    def _step_to(self, state: State) -> None:
        """What one `undo` takes back."""
        self._history.append((self._state, self._sides_swapped))
        self._state = state

    def _apply(self, side: int, move: Move) -> None:
        if move == "swap" and self._pieces_means_sides:
            self._require_one_stone()
            self._step_to(self._state)
            self._sides_swapped = True
        else:
            game = GameController(self._position(side, swap=True))
            game.place(side, move)
            self._step_to(game.state)

    def _require_one_stone(self) -> None:
        if len(self._state.stones()) != 1:
            raise InputError("swap is only the reply to the first stone")

    def _play(self, colour: str, word: str) -> None:
        side, word = parse_colour(colour), word.lower()
        if word in ("swap", "swap-sides"):
            self._require_one_stone()
            self._sides_swapped = True
        elif word == "pass":
            self._step_to(self._state.with_stones(self._state.stones(), 1 - side))
        elif word not in (RESIGN, "forfeit"):
            self._apply(side, "swap" if word == "swap-pieces" else parse_move(self._state, word))

    def _undo(self) -> None:
        if self._history:
            self._state, self._sides_swapped = self._history.pop()

    def _choose(self, side: int) -> Move:
        state, player = self._position(side), self._player
        if state.is_terminal:
            return RESIGN
        player.set_clock(self._seconds["max_time"])
        player.set_time_left(*self._clocks.for_player(side, traits(state).stones_a_turn))
        player.set_stop(self._request.interrupted)
        return player.choose(state)

    def _genmove(self, colour: str) -> str:
        side, began = parse_colour(colour), time.monotonic()
        move = self._choose(side)
        if move != RESIGN:
            self._apply(side, move)
        self._clocks.spend(side, time.monotonic() - began)
        return spell(move)

    def _time_left(self, colour: str, seconds: str | None = None, moves: str = "0") -> str | None:
        if seconds is None:
            return f"{self._clocks.left.get(parse_colour(colour), (0, 0))[0]:.0f}"
        self._clocks.tell(parse_colour(colour), parse_number(seconds), int(parse_number(moves)))
        return None

    def _time_settings(self, main: str, period: str = "0", moves: str = "0") -> None:
        self._clocks = Clocks(parse_number(main), parse_number(period), int(parse_number(moves)))
        self._clocks.restart()

    def _param_game(self, key: str | None = None, value: str = "") -> str | None:
        flags = {
            "allow_swap": bool(self._options.get("swap")),
            "swap_pieces_means_sides": self._pieces_means_sides,
        }
        if key is None:
            return "\n".join(f"[bool] {name} {int(flag)}" for name, flag in flags.items())
        if not self._has_swap:
            raise InputError(f"{describe(self._state)} has no swap rule")
        if key not in flags or value not in ("0", "1"):
            raise InputError(f"param_game takes {' or '.join(flags)}, then 0 or 1")
        flags[key] = value == "1"
        self._options["swap"], self._pieces_means_sides = flags.values()
        return None

    def _param_search(self, key: str | None = None, value: str = "") -> str | None:
        if key is None:
            return "\n".join(f"[string] {name} {s:g}" for name, s in self._seconds.items())
        if key not in self._seconds:
            raise InputError(f"param_search takes {' or '.join(self._seconds)}, then seconds")
        self._seconds[key] = parse_number(value)
        return None

    def _to_analyze(self, side: int | None) -> State:
        require_analyst(self._player)
        if (state := self._position(side)).is_terminal:
            raise InputError("the game is over")
        self._player.set_clock(self._seconds["max_time"])
        return state

    def _analyze(self, colour: str) -> SearchResult:
        state = self._to_analyze(parse_colour(colour))
        limits = replace(self._player.limits, stop=self._request.interrupted)
        return self._player.think(state, limits)

    def _live_analysis(self, colour: str) -> str:
        state, seconds = self._to_analyze(parse_colour(colour)), self._seconds["max_analysis_time"]
        return htp_analysis.show_live(self._player, state, self._request, seconds)

    def _stream_analysis(self, *arguments: str) -> None:
        side, interval, count = htp_analysis.parse_stream_arguments(arguments)
        htp_analysis.stream(self._player, self._to_analyze(side), self._request, interval, count)
