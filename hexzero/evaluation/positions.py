"""A player's score on positions whose best moves or values are known."""

import json
import math
import os
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.evaluation.scoring import Progress, Scoring, Spec, game_for, scored_players, search_of
from hexzero.games import Move, mover, new_game
from hexzero.players.base import RESIGN, BuiltInPlayer

POSITIONS_AT_ONCE = 256


@dataclass(frozen=True)
class Labelled:
    state: State
    best_moves: frozenset[Move] = frozenset()
    value: float | None = None  # for the mover, from -1 to 1


@dataclass(frozen=True)
class PositionScore:
    """Each figure is over the positions that have its label, and None if there is none to give."""

    positions: int
    best_move_share: float | None
    value_correlation: float | None  # Pearson's, with every value from player 0's side
    value_error: float | None  # the mean absolute difference


@dataclass(frozen=True)
class PositionScores:
    player: str
    game: str
    search: dict[str, Any] | None  # a network's settings
    sizes: dict[int | str, PositionScore]  # a game without a board has the one key "all"

    def summary(self) -> dict[str, Any]:
        return {
            "game": self.game,
            "players": [self.player],
            "search": [self.search],
            "sizes": {str(size): asdict(score) for size, score in self.sizes.items()},
        }


def _moves(start: State, line: Mapping[str, Any], key: str) -> list[Move]:
    moves = line.get(key) or []
    if not isinstance(moves, list):
        raise InputError(f"{key} must be a list of moves")
    return [start.canonical(tuple(move) if isinstance(move, list) else move) for move in moves]


def _labelled(line: object, rules: State) -> Labelled:
    if not isinstance(line, dict) or not line.keys() & {"moves", "black", "white"}:
        raise InputError("it should be a JSON object with moves, or with black, white and to_move")
    own = {key: line[key] for key in ("size", "swap") if key in line}
    state = new_game(rules.game, **rules.options | own)
    if line.keys() & {"black", "white"}:
        black, white = (_moves(state, line, colour) for colour in ("black", "white"))
        if type(line.get("to_move")) is not int or line["to_move"] not in (0, 1):
            raise InputError("to_move must be 0 or 1")
        if both := set(black) & set(white):
            raise InputError(f"{min(both)} is both black and white")
        state = state.with_stones(
            dict.fromkeys(black, 0) | dict.fromkeys(white, 1), line["to_move"]
        )
    for move in _moves(state, line, "moves"):
        state.play(move)
    mover(state)
    best = _moves(state, line, "best_moves") + _moves(state, line, "winning_moves")
    if illegal := [move for move in best if not state.is_legal(move)]:
        raise InputError(f"the best move {illegal[0]} is not legal")
    value = line.get("value")
    if value is not None and (type(value) not in (int, float) or not -1 <= value <= 1):
        raise InputError(f"value must be a number from -1 to 1, not {value!r:.40}")
    return Labelled(state, frozenset(best), value)


def read_positions(path: str | os.PathLike[str], rules: State) -> list[Labelled]:
    """A JSON object to a line. `rules` gives the game, and the options that a line leaves out."""
    try:
        text = Path(path).expanduser().read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    positions = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            positions += [_labelled(json.loads(line), rules)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {number}: not a JSON object ({error.msg})") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not any(position.best_moves or position.value is not None for position in positions):
        raise InputError(f"{path} has no position with best_moves, winning_moves or a value")
    return positions


def _answers(player: BuiltInPlayer, states: list[State]) -> Iterable[tuple[Move, float]]:
    """A move for each state, and a value for its mover: NaN from a player that gives none."""
    if search_of(player):
        return ((result.move, result.value) for result in player.analyze(states))
    moves = zip(states, player.choose_many([state.copy() for state in states]), strict=True)
    return ((m if m == RESIGN else state.canonical(m), math.nan) for state, m in moves)


def score_positions(
    player: BuiltInPlayer, positions: Sequence[Labelled], progress: Progress = lambda *_: None
) -> PositionScore:
    hits, values, truths = [], [], []
    for begin in range(0, len(positions), POSITIONS_AT_ONCE):
        part = positions[begin : begin + POSITIONS_AT_ONCE]
        answers = _answers(player, [position.state for position in part])
        for position, (move, value) in zip(part, answers, strict=True):
            if position.best_moves:
                hits.append(move in position.best_moves)
            if position.value is not None and not math.isnan(value):
                # Or a player that only favours the mover would seem to know the positions.
                sign = -1 if position.state.to_move else 1
                values.append(sign * value)
                truths.append(sign * position.value)
        progress(begin + len(part), len(positions))
    varied = len(set(values)) > 1 and len(set(truths)) > 1
    errors = [abs(value - truth) for value, truth in zip(values, truths, strict=True)]
    return PositionScore(
        len(positions),
        statistics.fmean(hits) if hits else None,
        statistics.correlation(values, truths) if varied else None,
        statistics.fmean(errors) if errors else None,
    )


def evaluate_positions(
    player: Spec,
    path: str | os.PathLike[str],
    sizes: Sequence[int] | None = None,
    *,
    seed: int = 0,
    game: str | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress = lambda done, total: None,
    **scoring: Any,
) -> PositionScores:
    """Does what `hexzero eval --positions` does. `sizes` keeps only the positions of those."""
    with scored_players([player], [Scoring(**scoring)], game, seed) as [opened]:
        rules = game_for([opened], game, options)
        # Labels hold under the rules that they were made for, whatever the network was trained on.
        unsaid = {"swap": False} if "swap" in rules.options else {}
        rules = game_for([opened], game, unsaid | dict(options or {}))
        groups: dict[int | str, list[Labelled]] = {}
        for position in read_positions(path, rules):
            groups.setdefault(position.state.options.get("size", "all"), []).append(position)
        if missing := [size for size in sizes or () if size not in groups]:
            raise InputError(f"{path} has no position of size {missing[0]}")
        groups = {size: groups[size] for size in sorted(groups) if not sizes or size in sizes}
        total, before, scores = sum(map(len, groups.values())), 0, {}

        def advance(done: int, _: int) -> None:
            progress(before + done, total)

        progress(0, total)
        for size, positions in groups.items():
            scores[size] = score_positions(opened, positions, advance)
            before += len(positions)
        return PositionScores(opened.name, rules.game, search_of(opened), scores)
