"""A player's score in a match, on one board size or on several."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from hexzero._core import State
from hexzero.evaluation.arena import Game, MatchResult, play_match
from hexzero.evaluation.openings import Openings, listed_openings
from hexzero.evaluation.scoring import Progress, Scoring, Spec, game_for, scored_players
from hexzero.evaluation.statistics import Sprt
from hexzero.records.record import Record

GAMES = 200


@dataclass(frozen=True)
class Fixture:
    """What a match is played on, checked before any game is."""

    start: State
    games: int
    openings: list[Record] | None

    @classmethod
    def of(
        cls, start: State, games: int | None, usual: int, openings: Openings | None
    ) -> "Fixture":
        lines = None if openings is None else listed_openings(openings, start)
        return cls(start, (2 * len(lines) if lines else usual) if games is None else games, lines)


def sides(
    against_search: Mapping[str, Any] | None, search: Mapping[str, Any] | None = None, **shared: Any
) -> tuple[Scoring, Scoring]:
    return Scoring(search=search or {}, **shared), Scoring(search=against_search or {}, **shared)


def _matches(
    specs: Sequence[Spec],
    changes: Sequence[Mapping[str, Any]],
    games: int | None = None,
    *,
    seed: int = 0,
    game: str | None = None,
    options: Mapping[str, Any] | None = None,
    opening_moves: int | None = None,
    openings: Openings | None = None,
    against_search: Mapping[str, Any] | None = None,
    sprt: Sprt | None = None,
    on_game: Callable[[Game], None] = lambda game: None,
    progress: Progress = lambda played, total: None,
    **scoring: Any,
) -> Iterator[MatchResult]:
    """A match for each of `changes` to the game."""
    scorings = sides(against_search, **scoring)
    played = 0

    def count(finished: Game) -> None:
        nonlocal played
        on_game(finished)
        progress(played := played + 1, total)

    with ExitStack() as stack:
        players = stack.enter_context(scored_players(specs, scorings, game, seed))
        starts = (game_for(players, game, {**(options or {}), **change}) for change in changes)
        fixtures = [Fixture.of(start, games, GAMES, openings) for start in starts]
        progress(0, total := sum(fixture.games for fixture in fixtures))
        for fixture in fixtures:
            if played:  # fresh players, so that a size's result is what it would be alone
                stack.close()
                players = stack.enter_context(scored_players(specs, scorings, game, seed))
            yield play_match(
                players[0],
                players[1],
                fixture.start,
                fixture.games,
                seed,
                opening_moves=opening_moves,
                openings=fixture.openings,
                sprt=sprt,
                on_game=count,
            )


def evaluate(
    player: Spec, against: Spec = "heuristic", games: int | None = None, **settings: Any
) -> MatchResult:
    """Does what `hexzero eval` does. docs/evaluation.md lists the `settings`."""
    [match] = _matches([player, against], [{}], games, **settings)
    return match


def evaluate_sizes(
    player: Spec,
    sizes: Sequence[int],
    against: Spec = "heuristic",
    games: int | None = None,
    **settings: Any,
) -> dict[int, MatchResult]:
    """Does what `hexzero eval --size 5,7,9` does: `evaluate` on each size."""
    sizes = list(dict.fromkeys(sizes))
    matches = _matches([player, against], [{"size": size} for size in sizes], games, **settings)
    return dict(zip(sizes, matches, strict=True))
