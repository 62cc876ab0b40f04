"""What a player thinks of positions, and of the moves of a game."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hexzero._core import State
from hexzero.errors import InputError
from hexzero.games import GAMES, Move, move_text, mover
from hexzero.mcts import SearchResult
from hexzero.players.base import BuiltInPlayer
from hexzero.records.record import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUNDER = 0.5  # of value, which runs from -1 to 1: a quarter of the chance of winning
POSITIONS_AT_ONCE = 64


def candidates(result: SearchResult, count: int) -> list[dict[str, Any]]:
    """The chosen move, then the most visited."""
    rows = zip(result.moves, result.visits, result.policy, result.q, strict=True)
    ranked = sorted(rows, key=lambda row: (row[0] != result.move, -row[1], -row[2]))[:count]
    return [
        {"move": move, "visits": visits, "policy": policy, "value": None if math.isnan(q) else q}
        for move, visits, policy, q in ranked
    ]


def analyze_positions(player: BuiltInPlayer, states: Sequence[State]) -> list[SearchResult]:
    if not player.analyzes:
        raise InputError(f"{player.name} gives no values: analysis needs a checkpoint or uct")
    chunks = (states[i : i + POSITIONS_AT_ONCE] for i in range(0, len(states), POSITIONS_AT_ONCE))
    return [result for chunk in chunks for result in player.analyze(chunk)]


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
    def __init__(self, record: Record, player: BuiltInPlayer) -> None:
        player.check_game(record.start)
        states = list(record.positions())
        results = iter(analyze_positions(player, [s for s in states if not s.is_terminal]))
        self.record = record
        self.steps = [
            Step(state, None if state.is_terminal else next(results), move)
            for state, move in zip(states, [*record.moves, None], strict=True)
        ]

    def moves(self) -> list[dict[str, Any]]:
        """A move's loss is how far its mover's value fell. The best move loses nothing."""
        rows = []
        for index, (step, following) in enumerate(zip(self.steps, self.steps[1:], strict=False)):
            assert step.result is not None
            side, loss = mover(step.state), 0.0
            if step.played != step.result.move and index + 1 not in self.record.edits:
                loss = max(0.0, step.result.value - following.value_for(side))
            rows.append(
                {
                    "number": index + 1,
                    "player": side,
                    "move": step.played,
                    "value": step.result.value,
                    "proven": step.result.proven,
                    "best_move": step.result.move,
                    "candidates": candidates(step.result, 3),
                    "loss": loss,
                    "blunder": loss >= BLUNDER,
                }
            )
        return rows

    def summary(self) -> dict[str, Any]:
        """A finished game has no best move, and its value is for the side that did not win."""
        last = self.steps[-1]
        lost = last.state.winner is not None
        return {
            "game": last.state.game,
            "options": last.state.options,
            "to_move": last.state.to_move,
            "winner": self.record.winner(),
            "best_move": last.result.move if last.result else None,
            "value": last.result.value if last.result else -1.0 if lost else 0.0,
            "proven": last.result.proven if last.result else "loss" if lost else None,
            "candidates": candidates(last.result, 5) if last.result else [],
            "moves": self.moves(),
        }

    def figure(self) -> "Figure":
        from matplotlib.figure import Figure

        from hexzero.drawing import SIDE_COLOURS
        from hexzero.plots import draw_board

        figure = Figure(figsize=(8, 8), layout="constrained")
        board, curve = figure.subplots(2, height_ratios=(2.2, 1))
        last = self.steps[-1]
        policy = (
            dict(zip(last.result.moves, last.result.policy, strict=True)) if last.result else None
        )
        draw_board(board, last.state, policy)
        values = [step.value_for(0) for step in self.steps]
        curve.plot(values, color="#333")
        for colour, clip in zip(SIDE_COLOURS, (max, min), strict=True):
            curve.fill_between(
                range(len(values)), [clip(v, 0) for v in values], color=colour, alpha=0.3
            )
        for row in self.moves():
            if row["blunder"]:
                point = row["number"], values[row["number"]]
                curve.plot(*point, "o", color=SIDE_COLOURS[row["player"]])
                curve.annotate(f" {move_text(row['move'])}?", point, size=8)
        first = GAMES[last.state.game].sides[0]
        curve.set(ylim=(-1.1, 1.1), xlabel="moves played", ylabel=f"value for {first} (red)")
        return figure
