"""An HTP engine that HexGui can drive."""

import inspect
import math
import re
import time
from collections.abc import Callable, Iterable
from typing import TextIO

import hexzero
from hexzero._core import State
from hexzero.errors import Fault, InputError
from hexzero.evaluation.analysis import analyze_positions, candidates
from hexzero.games import Move, move_text, new_game, parse_move
from hexzero.mcts import SearchResult
from hexzero.players.base import RESIGN, BuiltInPlayer
from hexzero.records.controller import GameController
from hexzero.ui.text_board import board_text

_ANALYZE_COMMANDS = """\
pspairs/Policy/hz-policy %m
pspairs/Search visits and values/hz-visits %m
gfx/Policy and value/hz-influence %m
string/Value/hz-value %m
param/Game parameters/param_game
param/Search parameters/param_search"""


def _colour(word: str) -> int:
    if word.lower() not in ("b", "black", "w", "white"):
        raise InputError(f"{word[:20]!r} is not a colour")
    return int(word.lower().startswith("w"))


def _number(word: str) -> float:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?", word):
        raise InputError(f"{word[:20]!r} is not a number from 0 to 999999")
    return float(word)


class HtpEngine:
    def __init__(self, player: BuiltInPlayer, start: State, out: TextIO) -> None:
        self._player, self._out = player, out
        self._name, self._options = start.game, dict(start.options)
        # MoHex, and HexGui before 2020, say swap-pieces and mean swap-sides.
        self._pieces_means_sides = False
        self._seconds = 0.0
        self._clocks: dict[int, tuple[float, int]] = {}  # seconds left, and moves they must last
        self._full_clock: tuple[float, int] | None = None
        self._clear()
        self._commands: dict[str, Callable[..., str | None]] = {
            "name": lambda: "hexzero",
            "version": lambda: hexzero.__version__,
            "protocol_version": lambda: "2",
            "list_commands": lambda: "\n".join(sorted(self._commands)),
            "known_command": lambda name: str(name in self._commands).lower(),
            "quit": lambda: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear,
            "play": self._play,
            "genmove": self._genmove,
            "reg_genmove": lambda colour: self._spell(self._choose(_colour(colour))),
            "undo": self._undo,
            "showboard": lambda: "\n" + board_text(self._game.state),
            "all_legal_moves": self._legal_moves,
            "final_score": lambda: {0: "B+", 1: "W+", None: "cannot score"}[
                self._game.state.winner
            ],
            "time_left": self._time_left,
            "time_settings": self._time_settings,
            "param_game": self._param_game,
            "param_search": self._param_search,
            "hexgui-analyze_commands": lambda: _ANALYZE_COMMANDS,
            "hz-policy": self._policy,
            "hz-visits": self._visits,
            "hz-influence": self._influence,
            "hz-value": lambda colour: self._value_text(self._analyze(colour)),
            "gogui-gfx-analyze": self._live_analysis,
        }

    def serve(self, lines: Iterable[str]) -> None:
        for line in lines:
            words = line.lstrip("\ufeff").partition("#")[0].replace('"', " ").split()
            if not words:
                continue
            number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
            try:
                mark, text = "=", self._run(*words or [""]) or ""
            except (ValueError, Fault) as error:
                mark, text = "?", " ".join(str(error).split())
            self._send(f"{mark}{number} {text}")
            if words == ["quit"]:
                return

    def _send(self, block: str) -> None:
        self._out.write(f"{block}\n\n")
        self._out.flush()

    def _run(self, name: str, *arguments: str) -> str | None:
        if name not in self._commands:
            raise InputError(f"unknown command: {name[:40]!a}")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise InputError(f"wrong number of arguments for {name}") from None
        return self._commands[name](*arguments)

    def _clear(self) -> None:
        self._game = GameController(new_game(self._name, **self._options))
        self._history: list[GameController] = []
        self._sides_swapped = False
        self._clocks = dict.fromkeys((0, 1), self._full_clock) if self._full_clock else self._clocks

    def _boardsize(self, width: str, height: str | None = None) -> None:
        if _number(height or width) != _number(width):
            raise InputError("only square boards are supported")
        self._options = dict(new_game(self._name, **self._options | {"size": int(width)}).options)
        self._clear()

    def _position(self, side: int, swap: bool | None = None) -> State:
        """The board with `side` to move, under the swap setting as it is now."""
        state = self._game.state
        if "size" not in state.options:
            if state.to_move not in (side, None):
                raise InputError("in HeXO the colours must follow the turns")
            return state.copy()
        if swap is None:
            swap = bool(self._options["swap"]) and not self._sides_swapped
        rules = new_game(self._name, **self._options | {"swap": swap})
        return rules.with_stones(state.stones(), side)

    def _legal_moves(self) -> str:
        return " ".join(
            map(self._spell, self._position(self._game.state.to_move or 0).legal_moves())
        )

    def _apply(self, side: int, move: Move) -> None:
        game = GameController(self._position(side, swap=True))
        game.place(side, move)
        self._history.append(self._game)
        self._game = game

    def _play(self, colour: str, word: str) -> None:
        side, word = _colour(colour), word.lower()
        if word in ("swap", "swap-sides") or (word == "swap-pieces" and self._pieces_means_sides):
            if len(self._game.state.stones()) != 1:
                raise InputError("swap is only the reply to the first stone")
            self._sides_swapped = True
        elif word not in (RESIGN, "forfeit", "pass"):
            self._apply(
                side, "swap" if word == "swap-pieces" else parse_move(self._game.state, word)
            )

    def _undo(self) -> None:
        if self._history:
            self._game = self._history.pop()
            self._sides_swapped &= bool(self._game.state.stones())

    def _budget(self, side: int) -> float:
        """Seconds for this move, or 0 to leave it to the player."""
        if side not in self._clocks:
            return self._seconds
        left, moves = self._clocks[side]
        moves = moves or min(40, max(8, self._game.state.legal_move_count() // 4))
        return max(0.001, min(0.9 * left / moves, self._seconds or math.inf))

    def _choose(self, side: int) -> Move:
        state = self._position(side)
        if state.is_terminal:
            return RESIGN
        self._player.set_clock(self._budget(side))
        return self._player.choose(state)

    def _spell(self, move: Move) -> str:
        return "swap-pieces" if move == "swap" else move_text(move)

    def _genmove(self, colour: str) -> str:
        side, began = _colour(colour), time.monotonic()
        move = self._choose(side)
        if move == "swap" and self._pieces_means_sides:
            self._sides_swapped = True
        elif move != RESIGN:
            self._apply(side, move)
        if side in self._clocks:
            left, moves = self._clocks[side]
            spent = left - (time.monotonic() - began), max(0, moves - 1)
            self._clocks[side] = (self._full_clock or (left, moves)) if moves == 1 else spent
        return self._spell(move)

    def _time_left(self, colour: str, seconds: str | None = None, moves: str = "0") -> str | None:
        if seconds is None:
            return f"{self._clocks.get(_colour(colour), (0, 0))[0]:.0f}"
        self._clocks[_colour(colour)] = _number(seconds), int(_number(moves))
        return None

    def _time_settings(self, main: str, overtime: str = "0", moves: str = "0") -> None:
        """With overtime, every move keeps to its pace, and the main time is held in reserve."""
        total, period, count = _number(main), _number(overtime), int(_number(moves))
        self._full_clock = (period, count) if period and count else (total, 0) if total else None
        self._clocks = dict.fromkeys((0, 1), self._full_clock) if self._full_clock else {}

    def _param_game(self, key: str | None = None, value: str = "") -> str | None:
        flags = {
            "allow_swap": bool(self._options.get("swap")),
            "swap_pieces_means_sides": self._pieces_means_sides,
        }
        if key is None:
            return "\n".join(f"[bool] {name} {int(flag)}" for name, flag in flags.items())
        if key not in flags or value not in ("0", "1") or "swap" not in self._options:
            raise InputError(f"param_game takes {' or '.join(flags)}, then 0 or 1")
        flags[key] = value == "1"
        self._options["swap"], self._pieces_means_sides = flags.values()
        return None

    def _param_search(self, key: str | None = None, value: str = "") -> str | None:
        if key is None:
            return f"[string] max_time {self._seconds:g}"
        if key != "max_time":
            raise InputError("param_search takes max_time, then seconds")
        self._seconds = _number(value)
        return None

    def _analyze(self, colour: str) -> SearchResult:
        state = self._position(_colour(colour))
        if state.is_terminal:
            raise InputError("the game is over")
        self._player.set_clock(self._seconds)
        return analyze_positions(self._player, [state])[0]

    def _value_text(self, result: SearchResult) -> str:
        proof = f" (proven {result.proven})" if result.proven else ""
        return f"value {result.value:+.2f}{proof} best {self._spell(result.move)}"

    def _cells(self, result: SearchResult) -> list[tuple[str, float]]:
        return [
            (move_text(m), p)
            for m, p in zip(result.moves, result.prior, strict=True)
            if m != "swap"
        ]

    def _policy(self, colour: str) -> str:
        cells = self._cells(self._analyze(colour))
        return " ".join(f"{cell} {share:.0%}" for cell, share in cells if share >= 0.005)

    def _searched(self, colour: str) -> list[tuple[str, int, float]]:
        rows = candidates(self._analyze(colour), 16)
        valued = [row for row in rows if row["move"] != "swap" and row["value"] is not None]
        return [(move_text(row["move"]), row["visits"], row["value"]) for row in valued]

    def _visits(self, colour: str) -> str:
        return " ".join(f"{cell} {n}@{value:+.2f}" for cell, n, value in self._searched(colour))

    def _influence(self, colour: str) -> str:
        result = self._analyze(colour)
        tints = " ".join(f"{cell} {p / max(result.prior):.3f}" for cell, p in self._cells(result))
        return f"INFLUENCE {tints} TEXT {self._value_text(result)}"

    def _live_analysis(self, colour: str) -> None:
        entries = (
            f"info move {cell} visits {n} winrate {(1 + value) / 2:.3f} scoreLead 0 order {order}"
            for order, (cell, n, value) in enumerate(self._searched(colour))
        )
        self._send(f"gogui-gfx: kata {' '.join(entries)}")
