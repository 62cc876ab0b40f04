"""The stages of a run, and the games that each plays."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from hexzero.base.errors import InputError
from hexzero.config.base import Count, Settings
from hexzero.config.network import GameConfig


class Stage(Settings):
    """New games draw their options from `games`, until a step or a share of the budget.

    With `within_game`, none may exceed the run's game. A `warm_up` keeps only smaller boards than
    the game's, and `init_from` skips it.
    """

    until_step: Count | None = None
    until_spent: Annotated[float, Field(gt=0, lt=1)] | None = None
    games: list[dict[str, Any]] = Field(min_length=1)
    warm_up: bool = False
    within_game: bool = False

    def lasts(self, step: float, spent: float) -> bool:
        ends = (step, self.until_step), (spent, self.until_spent)
        return all(end is None or now < end for now, end in ends)

    def games_for(self, game: GameConfig) -> list[dict[str, Any]]:
        if not (self.warm_up or self.within_game):
            return self.games
        return [changes for changes in self.games if self._suits(game, changes)]

    def _suits(self, game: GameConfig, changes: dict[str, Any]) -> bool:
        own = game.start()
        if not changes.keys() <= own.options.keys():
            return not self.warm_up  # kept, so that it is refused by name
        try:
            start = game.start(**changes)
        except InputError:  # such as an odd size, in Quadrant Hex
            return False
        if self.warm_up:
            return start.legal_move_count() < own.legal_move_count()
        return all(isinstance(v, bool) or v <= own.options[k] for k, v in changes.items())


def check_order(stages: Sequence[Stage]) -> None:
    for key in ("until_step", "until_spent"):
        ends = [end for stage in stages if (end := getattr(stage, key))]
        if ends != sorted(set(ends)):
            raise ValueError(f"curriculum: {key} must rise from stage to stage")
    if not all(stage.until_step or stage.until_spent for stage in stages[:-1]):
        raise ValueError("curriculum: every stage but the last needs until_step or until_spent")
