"""Matches between two players, refereed by the core."""

import copy
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from hexzero._core import State
from hexzero.base.errors import Fault, InputError
from hexzero.evaluation.openings import Openings, listed_openings, make_openings
from hexzero.evaluation.scoring import search_of
from hexzero.evaluation.statistics import Sprt, score_interval
from hexzero.games import Move, mover
from hexzero.players.base import RESIGN, BuiltInPlayer, Player
from hexzero.players.loading import DEFAULT_TIMEOUT
from hexzero.records.record import Record

GAMES_AT_ONCE = 256
GAMES_BETWEEN_TESTS = 16


@dataclass
class Game:
    pair: int  # its opening, which more than two games share if a list was too short
    side: int  # the colour of the match's first player
    record: Record
    state: State
    fault: tuple[int, str] | None = None  # which of the match's players, and what happened

    @property
    def over(self) -> bool:
        return self.state.is_terminal or self.fault is not None or self.record.resigned is not None

    @property
    def points(self) -> float:
        winner = self.state.winner if self.record.resigned is None else 1 - self.record.resigned
        return 0.5 if winner is None else float(winner == self.side)


def _tally(games: list[Game]) -> dict[str, int]:
    points = [game.points for game in games if not game.fault]
    return {"wins": points.count(1), "losses": points.count(0), "draws": points.count(0.5)}


@dataclass
class MatchResult:
    """From the first player's side. A game with a fault counts for neither player."""

    names: tuple[str, str]
    played: list[Game] = field(default_factory=list)
    seconds: list[float] = field(default_factory=lambda: [0.0, 0.0])
    turns: list[int] = field(default_factory=lambda: [0, 0])
    sprt: Sprt | None = None
    # Each network's search settings, and None for any other player.
    search: list[dict[str, Any] | None] = field(default_factory=lambda: [None, None])

    @property
    def pairs(self) -> list[list[float]]:
        grouped: dict[int, list[float]] = {}
        for game in self.played:
            if not game.fault:
                grouped.setdefault(game.pair, []).append(game.points)
        return list(grouped.values())

    @property
    def score(self) -> float | None:
        games = sum(map(len, self.pairs))
        return sum(map(sum, self.pairs)) / games if games else None

    @property
    def interval(self) -> tuple[float, float]:
        return score_interval(self.pairs)

    def summary(self) -> dict[str, Any]:
        faults = [
            {"game": number, "player": self.names[game.fault[0]], "reason": game.fault[1]}
            for number, game in enumerate(self.played, 1)
            if game.fault
        ]
        summary: dict[str, Any] = {
            "players": list(self.names),
            "search": self.search,
            "games": len(self.played),
            **_tally(self.played),
            "score": self.score,
            "interval": list(self.interval),
            "distinct_games": len({(g.side, g.state.key, *g.record.moves) for g in self.played}),
            "faults": len(faults),
            "fault_details": faults,
            "by_side": [_tally([g for g in self.played if g.side == side]) for side in (0, 1)],
            "seconds_per_move": [
                s / max(n, 1) for s, n in zip(self.seconds, self.turns, strict=True)
            ],
        }
        if self.sprt:
            ratio = self.sprt.log_likelihood_ratio(self.pairs)
            summary["sprt"] = {"llr": ratio, "accepted": self.sprt.decision(self.pairs)}
        return summary


def score_line(match: MatchResult) -> str:
    summary, (low, high) = match.summary(), match.interval
    if match.score is None:
        return "no game was finished"
    return (
        f"{match.score:.3f} (95% interval {low:.3f} to {high:.3f}; {summary['wins']} wins, "
        f"{summary['losses']} losses, {summary['draws']} draws)"
    )


class _Outsider(BuiltInPlayer):
    """Any object with choose(). Its exceptions and silences become faults."""

    interleaves = False

    def __init__(self, player: Player, timeout: float) -> None:
        if not callable(getattr(player, "choose", None)):
            raise InputError(f"{player!r} is not a player: it has no choose(state)")
        self.name = str(getattr(player, "name", type(player).__name__))
        self._player, self._timeout = player, timeout

    def choose(self, state: State) -> Move:
        answer: Future[Move] = Future()

        def ask() -> None:
            try:
                answer.set_result(self._player.choose(state))
            except BaseException as error:
                answer.set_exception(Fault(f"{type(error).__name__}: {error}"))

        threading.Thread(target=ask, daemon=True).start()  # Python cannot end a thread that hangs
        try:
            return answer.result(self._timeout)
        except TimeoutError:
            raise Fault(f"no move within {self._timeout:g} s") from None


def _move(games: list[Game], player: BuiltInPlayer, index: int, result: MatchResult) -> None:
    began = time.perf_counter()
    try:
        moves = player.choose_many([game.state.copy() for game in games])
    except Fault as fault:
        for game in games:
            game.fault = index, str(fault)
        return
    result.seconds[index] += time.perf_counter() - began
    for game, move in zip(games, moves, strict=True):
        side = mover(game.state)
        if isinstance(move, str) and move == RESIGN:
            game.record.resigned = side
            continue
        try:
            game.state.play(move)
        except ValueError as error:
            game.fault = index, str(error)
            continue
        game.record.moves.append(game.state.canonical(move))
        result.turns[index] += game.state.to_move != side


def play_match(
    first: Player,
    second: Player,
    start: State,
    games: int = 200,
    seed: int = 0,
    *,
    opening_moves: int | None = None,
    openings: Openings | None = None,
    sprt: Sprt | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    on_game: Callable[[Game], None] | None = None,
    stop: Callable[[], bool] | None = None,
) -> MatchResult:
    """Plays each opening from both sides. A network's evaluations are batched over the games.

    The openings are random, or else from `openings`: a sample if there are too many, and each again
    if there are too few. `timeout` limits each move of a player that is not built in. Once `stop()`
    is true, the games under way are dropped and the result so far is returned.
    """
    if games < 1:
        raise InputError(f"a match needs at least 1 game, not {games}")
    mover(start)
    players = [
        p if isinstance(p, BuiltInPlayer) else _Outsider(p, timeout) for p in (first, second)
    ]
    for player in players:
        player.check_game(start)
    result = MatchResult((players[0].name, players[1].name), sprt=sprt)
    result.search = [search_of(player) for player in players]
    count = (games + 1) // 2
    if openings is None:
        lines = [Record(start, line) for line in make_openings(start, count, seed, opening_moves)]
    elif opening_moves is not None:
        raise InputError("give openings or opening_moves, not both")
    else:
        lines = listed_openings(openings, start)
        if len(lines) > count or sprt:  # the part that is played should stand for the whole list
            lines = random.Random(seed).sample(lines, min(count, len(lines)))

    def new_game(number: int) -> Game:
        pair, side = number // 2 % len(lines), number % 2
        record = copy.deepcopy(lines[pair])
        record.names = result.names[side], result.names[1 - side]
        return Game(pair, side, record, record.final())

    at_once = GAMES_BETWEEN_TESTS if sprt else GAMES_AT_ONCE
    if not all(player.interleaves for player in players):
        at_once = 1
    for begin in range(0, games, at_once):
        wave = [new_game(number) for number in range(begin, min(games, begin + at_once))]
        while not all(game.over for game in wave):
            if stop and stop():
                return result
            for index, player in enumerate(players):
                if due := [g for g in wave if not g.over and g.state.to_move == g.side ^ index]:
                    _move(due, player, index, result)
        for game in wave:
            result.played.append(game)
            if on_game:
                on_game(game)
        if sprt and len(result.played) % 2 == 0 and sprt.decision(result.pairs):
            break
    return result
