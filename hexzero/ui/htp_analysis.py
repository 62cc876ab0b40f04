"""A search's result in the forms that HexGui and Go's analysis programs draw."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.evaluation.analysis import candidates
from hexzero.games import Move
from hexzero.games.limits import Limits
from hexzero.games.mcts import SearchResult
from hexzero.games.moves import move_text
from hexzero.players.base import BuiltInPlayer
from hexzero.ui.htp_protocol import Request, parse_colour, parse_number

SHOWN_MOVES = 16


def spell(move: Move) -> str:
    return "swap-pieces" if move == "swap" else move_text(move)


def _line(result: SearchResult) -> str:
    return " ".join(map(spell, result.pv or [result.move]))


def _priors(result: SearchResult) -> list[tuple[str, float]]:
    return [(spell(m), p) for m, p in zip(result.moves, result.prior, strict=True) if m != "swap"]


def _valued(result: SearchResult, count: int = SHOWN_MOVES) -> list[dict[str, Any]]:
    best, *others = candidates(result, count)
    return [best | {"value": result.value}, *(row for row in others if row["value"] is not None)]


def value_text(result: SearchResult) -> str:
    proof = f" (proven {result.proven})" if result.proven else ""
    return f"value {result.value:+.2f}{proof} best {spell(result.move)}"


def policy_text(result: SearchResult) -> str:
    return " ".join(f"{cell} {share:.0%}" for cell, share in _priors(result) if share >= 0.005)


def visits_text(result: SearchResult) -> str:
    cells = (row for row in _valued(result) if row["move"] != "swap")
    return " ".join(f"{spell(row['move'])} {row['visits']}@{row['value']:+.2f}" for row in cells)


def influence_text(result: SearchResult) -> str:
    top = max(result.prior) or 1
    tints = " ".join(f"{cell} {share / top:.3f}" for cell, share in _priors(result))
    return f"INFLUENCE {tints} TEXT {value_text(result)}"


def variation_text(result: SearchResult) -> str:
    """HexGui numbers cells in alternate colours, and cannot draw a swap."""
    line = _line(result).split()
    return " ".join(line[: line.index("swap-pieces")] if "swap-pieces" in line else line)


def _gfx(result: SearchResult) -> str:
    entries = (
        f"info move {spell(row['move'])} visits {row['visits']} "
        f"winrate {(1 + row['value']) / 2:.3f} scoreLead 0 order {order}"
        for order, row in enumerate(row for row in _valued(result) if row["move"] != "swap")
    )
    return f"gogui-gfx: kata {' '.join(entries)}"


def show_live(player: BuiltInPlayer, state: State, request: Request, seconds: float) -> str:
    """HexGui's Solve button: the usual search, and then more until it is stopped or time is up."""

    def report(result: SearchResult) -> None:
        request.announce(_gfx(result))

    deadline = time.monotonic() + seconds
    result = player.think(state, replace(player.limits, stop=request.interrupted), report)
    left = deadline - time.monotonic()
    if not (result.proven or request.followed.is_set()) and (left > 0 or not seconds):
        report(result)
        limits = Limits(seconds=left if seconds else None, stop=request.followed)
        longer = player.think(state, limits, report)
        result = max(longer, result, key=lambda each: (bool(each.proven), sum(each.visits)))
    report(result)
    return f"{value_text(result)} line {_line(result)}"


def _info(result: SearchResult, count: int, share: Callable[[float], str]) -> str:
    priors = dict(zip(result.moves, result.prior, strict=True))
    return " ".join(
        f"info move {spell(row['move'])} visits {row['visits']} "
        f"winrate {share((1 + row['value']) / 2)} prior {share(priors[row['move']])} "
        f"order {order} pv {spell(row['move']) if order else _line(result)}"
        for order, row in enumerate(_valued(result, count))
    )


def parse_stream_arguments(arguments: Sequence[str]) -> tuple[int | None, float, int]:
    """`[COLOUR] [CENTISECONDS] [KEY VALUE]...` as the side, the seconds and the most moves."""
    words, side = list(arguments), None
    settings = {"interval": 100.0, "minmoves": 0.0, "maxmoves": float(SHOWN_MOVES)}
    if words and words[0].isalpha() and words[0] not in settings:
        side = parse_colour(words.pop(0))
    if len(words) % 2:
        words.insert(0, "interval")
    for key, value in zip(words[::2], words[1::2], strict=True):
        if key not in settings:
            raise InputError(f"{key[:20]!r} is not among the options: {', '.join(settings)}")
        settings[key] = parse_number(value)
    return side, settings["interval"] / 100, max(1, int(settings["maxmoves"]))


def stream(
    player: BuiltInPlayer, state: State, request: Request, interval: float, count: int
) -> None:
    """`lz-analyze` or `kata-analyze`, whose reply grows until the next line of input."""
    sent = -math.inf

    def share(fraction: float) -> str:
        return f"{10_000 * fraction:.0f}" if request.words[0] == "lz-analyze" else f"{fraction:.4f}"

    def report(result: SearchResult) -> None:
        nonlocal sent
        if time.monotonic() - sent >= interval:
            sent = time.monotonic()
            request.stream(_info(result, count, share))

    request.stream()
    result = player.think(state, Limits(stop=request.followed), report)
    request.stream(_info(result, count, share))
    request.followed.wait()  # a proof ends the search early, but not the reply
