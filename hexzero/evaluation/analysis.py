"""What a player thinks of positions, and of the moves of a game."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.drawing import OUTLINE_COLOUR
from hexzero.games import GAMES, Move, mover, traits
from hexzero.games.mcts import SearchResult
from hexzero.players.base import BuiltInPlayer
from hexzero.records.game_tree import GameTree
from hexzero.records.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Losses of value, which runs from -1 to 1: a quarter and a tenth of the chance of winning.
BLUNDER, MISTAKE = 0.5, 0.2
WORST_MISTAKES = 5
POSITIONS_AT_ONCE = 16
# On an unbounded grid a simulation costs in proportion to the stones. Positions with more than
# this get proportionally fewer, so that a game's time is linear in its length.
FULL_SEARCH_STONES = 50
KEPT_CANDIDATES = 16


def _ranked(result: SearchResult, count: int) -> list[int]:
    def rank(i: int) -> tuple[bool, int, float]:
        return result.moves[i] != result.move, -result.visits[i], -result.policy[i]

    return heapq.nsmallest(count, range(len(result.moves)), key=rank)


def candidates(result: SearchResult, count: int) -> list[dict[str, Any]]:
    """The chosen move, then the most visited."""
    return [
        {
            "move": result.moves[i],
            "visits": result.visits[i],
            "policy": result.policy[i],
            "value": None if math.isnan(result.q[i]) else result.q[i],
        }
        for i in _ranked(result, count)
    ]


def chance_text(value: float, proven: str | None = None) -> str:
    return proven or f"{(1 + value) / 2:.0%}"


def require_analyst(player: BuiltInPlayer) -> None:
    if not player.analyzes:
        raise InputError(f"{player.name} gives no values: analysis needs a checkpoint or uct")


def _is_large(state: State) -> bool:
    return not traits(state).board and len(state.stones()) > FULL_SEARCH_STONES


def _analyze_large(player: BuiltInPlayer, state: State) -> SearchResult:
    """In the time and the memory that a small position takes."""
    limits = player.limits
    if limits.simulations:
        share = limits.simulations * FULL_SEARCH_STONES // len(state.stones())
        limits = replace(limits, simulations=max(1, share))
    result = player.think(state, limits)
    kept = _ranked(result, KEPT_CANDIDATES)
    lists = ("moves", "visits", "policy", "prior", "q")
    fields: dict[str, Any] = {name: [getattr(result, name)[i] for i in kept] for name in lists}
    return replace(result, **fields)


def _analyze_game(player: BuiltInPlayer, states: list[State]) -> Iterator[SearchResult]:
    """The last position is the one that was asked about, so it has a full search."""
    batch: list[State] = []
    size = 1 if player.limits.seconds else POSITIONS_AT_ONCE
    for state in states:
        large = state is not states[-1] and _is_large(state)
        batch += [state] * (not large)
        if large or len(batch) == size or state is states[-1]:
            yield from player.analyze(batch) if batch else ()
            batch = []
        if large:
            yield _analyze_large(player, state)


@dataclass(frozen=True)
class Step:
    """A position of a game. Values are for its mover."""

    state: State
    result: SearchResult | None  # None once the game is over
    played: Move | None

    def value_for(self, side: int) -> float:
        if self.result is None:
            return 0.0 if self.state.winner is None else 1.0 if self.state.winner == side else -1.0
        return self.result.value if side == self.state.to_move else -self.result.value


class GameAnalysis:
    """Moves are in the engine's frame, but under `written`, which speaks as the record's file does.

    `progress` is told how many positions are done, and of how many. The `first` moves are left out.
    """

    def __init__(
        self,
        record: Record,
        player: BuiltInPlayer,
        progress: Callable[[int, int], None] | None = None,
        first: int = 0,
    ) -> None:
        require_analyst(player)
        player.check_game(record.start)
        states = list(itertools.islice(record.positions(), first, None))
        unfinished = [state for state in states if not state.is_terminal]
        results = _analyze_game(player, unfinished)
        self.record, self._first = record, first
        self.steps: list[Step] = []
        for state, move in zip(states, [*record.moves[first:], None], strict=True):
            self.steps.append(Step(state, None if state.is_terminal else next(results), move))
            if progress:
                progress(len(self.steps), len(states))

    def _opinion(self, ply: int, count: int) -> dict[str, Any]:
        """A finished game has no best move, and its value is for the side that did not win."""
        step, spell = self.steps[ply - self._first], self.record.spell
        result, lost = step.result, step.state.winner is not None
        best = candidates(result, count) if result else []
        line = (result.pv or [result.move]) if result else []
        return {
            "best_move": result.move if result else None,
            "value": result.value if result else -1.0 if lost else 0.0,
            "proven": result.proven if result else "loss" if lost else None,
            "pv": line,
            "candidates": best,
            "simulations": result.simulations if result else 0,
            "written": {
                "number": self.record.number(ply),
                "move": None if step.played is None else spell(step.played),
                "best_move": spell(result.move) if result else None,
                "pv": [spell(move) for move in line],
                "candidates": [spell(row["move"]) for row in best],
            },
        }

    def moves(self) -> list[dict[str, Any]]:
        """A move's loss is how far its mover's value fell. The best move loses nothing."""
        rows = []
        for index, (step, following) in enumerate(itertools.pairwise(self.steps), self._first):
            assert step.result is not None
            side, loss = mover(step.state), 0.0
            if step.played != step.result.move and index + 1 not in self.record.edits:
                loss = max(0.0, step.result.value - following.value_for(side))
            row = {"number": index + 1, "player": side, "move": step.played}
            rows.append(row | self._opinion(index, 3) | {"loss": loss, "blunder": loss >= BLUNDER})
        return rows

    def summary(self) -> dict[str, Any]:
        last, moves = self.steps[-1].state, self.moves()
        mistakes = (row for row in moves if row["loss"] >= MISTAKE)
        return {
            "game": last.game,
            "options": last.options,
            "to_move": last.to_move,
            "winner": self.record.winner(),
            **self._opinion(len(self.record.moves), 5),
            "moves": moves,
            "mistakes": heapq.nlargest(WORST_MISTAKES, mistakes, key=lambda row: row["loss"]),
        }

    def annotated(self) -> Record:
        """The record and all that it carries, with each chance and a better line for a mistake."""
        tree, summary = GameTree(self.record), self.summary()
        sides, reached = GAMES[tree.start.game].sides, tree.by_ply()
        has_comments = traits(tree.start).notation == "sgf"
        played = zip(self.steps, [None, *summary["moves"]], strict=True)
        for ply, (step, row) in enumerate(played, self._first):
            value, node = step.value_for(0), tree.nodes[reached[ply]]
            proof = " (proven)" * bool(step.result and step.result.proven)
            text = f"{sides[0]} {chance_text(value)}, {sides[1]} {chance_text(-value)}{proof}."
            if row and row["loss"] >= MISTAKE:
                tree.play_instead(reached[ply], *row["pv"])
                text += f" {'Blunder' if row['blunder'] else 'Mistake'}: {mistake_text(row)}."
            if step.played is None and step.result:
                text += f" Best line: {' '.join(summary['written']['pv'])}."
            if has_comments or "evaluation" in node.properties:  # the file's own is kept
                node.add_comment(text)
            elif ply:
                node.properties["evaluation"] = [f"%{round(100 * value)}"]
        return tree.record()

    def figure(self) -> "Figure":
        from matplotlib.figure import Figure

        from hexzero.plots import draw_board

        figure = Figure(figsize=(8, 8), layout="constrained")
        board, curve = figure.subplots(2, height_ratios=(2.2, 1))
        last, record, game = self.steps[-1], self.record, traits(self.record.start)
        policy = (
            dict(zip(last.result.moves, last.result.policy, strict=True)) if last.result else None
        )
        draw_board(board, last.state, policy)
        turn = game.stones_a_turn
        xs = [
            record.number(ply) - 1 + (ply - record.start.stones_left) % turn / turn
            for ply in range(self._first, len(record.moves) + 1)
        ]
        ys = [50 + 50 * step.value_for(0) for step in self.steps]
        for colour, edge in zip(game.colours, (0, 100), strict=True):
            curve.fill_between(xs, ys, edge, color=colour, alpha=0.35, linewidth=0)
        curve.plot(xs, ys, ".-", color=OUTLINE_COLOUR)
        curve.axhline(50, color=OUTLINE_COLOUR, linewidth=0.5)
        for row in self.summary()["mistakes"]:
            point = xs[row["number"] - self._first], ys[row["number"] - self._first]
            curve.plot(*point, "o", color=game.colours[row["player"]], markeredgecolor="black")
            curve.annotate(f"  {row['written']['move']}?", point, size=8)
        curve.locator_params("x", integer=True)
        curve.set(
            ylim=(-3, 103),
            xlabel=game.unit,
            ylabel=f"{GAMES[last.state.game].sides[0]}'s chance of winning (%)",
        )
        return figure


def mistake_text(row: dict[str, Any]) -> str:
    """For one of `GameAnalysis.moves`."""
    before, after = chance_text(row["value"]), chance_text(row["value"] - row["loss"])
    written = row["written"]
    return f"{written['move']} falls from {before} to {after}; better {' '.join(written['pv'])}"
