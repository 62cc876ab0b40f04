"""What the page is told about a game. It holds no rules, so everything it draws is here."""

from contextlib import suppress
from string import ascii_lowercase
from typing import Any

from hexzero.base.errors import InputError
from hexzero.games import GAMES, Move, new_game, traits
from hexzero.records.controller import GameController
from hexzero.records.links import hexworld_link
from hexzero.records.record import Record
from hexzero.records.tree import ROOT, SKIPS, Node
from hexzero.ui.web.board_view import Spell, board_view
from hexzero.ui.web.facts import Standing, digest, invitation_of
from hexzero.ui.web.roster import LEVELS, MAX_SECONDS, Roster, about, effort
from hexzero.ui.web.tables import Table


def _sizes(game: str) -> list[int]:
    sizes = []
    for size in range(1, len(ascii_lowercase) + 1):  # a letter names each column
        with suppress(InputError):
            sizes.append(new_game(game, size=size).options["size"])
    return sizes


def _opponent(name: str) -> dict[str, Any]:
    kind, in_full = about(name)
    return {"kind": kind, "about": in_full, "levels": {n: effort(name, n) for n in LEVELS}}


def choices_view(roster: Roster) -> dict[str, Any]:
    games = {
        name: {
            "title": game.title,
            "sides": game.sides,
            "aims": traits(new_game(name)).goals,
            **game.defaults,
            "sizes": _sizes(name),
            "opponents": {bot: _opponent(bot) for bot in roster.names(name)},
        }
        for name, game in GAMES.items()
    }
    return {"games": games, "levels": list(LEVELS)}


def _rules(record: Record) -> dict[str, Any]:
    game = traits(record.start)
    return {
        "game": record.start.game,
        "title": game.description,
        "rules": game.rules,
        "sides": GAMES[record.start.game].sides,
        "aims": game.goals,
        "colours": game.colours,
        "example": game.example_move,
    }


def _link(record: Record) -> str | None:
    with suppress(InputError):  # not every game has one
        return hexworld_link(record)
    return None


def standing_view(standing: Standing) -> dict[str, Any]:
    return standing.model_dump() | {"over": standing.to_move is None}


def _text(node: Node, sides: tuple[str, str], spell: Spell) -> str:
    if node.move is None:
        return "setup" if node.sets_up else "note"
    if not node.is_ending:
        return str(node.move) if node.move in SKIPS else spell(node.move)
    if node.side is None:
        return "draw"
    ways: dict[Move, str] = {"resign": "resigns", "time": "loses on time", "forfeit": "forfeits"}
    return f"{sides[node.side]} {ways.get(node.move, 'loses')}"


def _lines(table: Table, visible: set[int]) -> list[dict[str, Any]]:
    """The game's own line from the start, and then each side line after the one that it leaves."""
    tree, notation, main = table.tree, table.notation, set(table.tree.main_line())
    lines: list[dict[str, Any]] = []
    waiting = [(ROOT, 0, 0, 0)]  # a line's first node and depth, and the plies and skips before it
    while waiting:
        index, depth, plies, skips = waiting.pop()
        parent, steps, branches = tree.nodes[index].parent, [], []
        while True:
            node = tree.nodes[index]
            numbered = node.is_play or node.move in SKIPS
            steps.append(
                {
                    "id": table.id_of(index),
                    "text": _text(node, table.facts.standing.sides, notation.spell),
                    "number": notation.number(plies) + skips if numbered else None,
                    "commented": bool(node.comment),
                }
            )
            plies, skips = plies + node.is_play, skips + (node.move in SKIPS)
            children = [child for child in node.children if child in visible]
            onward = [child for child in children if depth or child in main][:1]
            branches += [(c, depth + 1, plies, skips) for c in children if c not in onward]
            if not onward:
                break
            [index] = onward
        leaves = None if parent is None else table.id_of(parent)
        lines.append({"from": leaves, "depth": depth, "steps": steps})
        waiting += reversed(branches)
    return lines


def _latest(table: Table, game: GameController) -> str:
    """The last thing that happened in the game."""
    record, sides = game.record, table.facts.standing.sides
    if table.over or not record.moves:
        return game.status()
    side = sides[record.movers()[-1] or 0]
    if record.moves[-1] != "swap":
        return f"{side} played {record.spell(record.moves[-1])}"
    old, new = (next(iter(s.stones())) for s in list(record.positions())[-2:])
    return f"{side} swapped, so {old} is now {side}'s {new}"


def _may_undo(table: Table, person: str, at: int) -> bool:
    if at != table.tree.end:
        return bool(table.marks_from(person, at)) or not table.rewind_refusal(person, at)
    last = table.last_move_of(person)
    return bool(last) and not table.rewind_refusal(person, table.tree.path(last or ROOT)[-2])


def table_view(table: Table, token: str, at: int, thought: float) -> dict[str, Any]:
    """`thought` is how long a bot has been at its turn."""
    facts, tree, person = table.facts, table.tree, digest(token)
    game, seats = table.game_at(tree.end), table.seats(person)
    shown = game if at == tree.end else table.game_at(at)
    bot = {"side": table.bot_side, "about": about(facts.opponent)[1]}
    return {
        "id": facts.id,
        "version": table.version(person),
        "names": game.record.names,
        "opponent": facts.opponent,
        "bot": None if table.bot_side is None else bot,
        "loaded": facts.loaded,
        "seats": seats,
        "owner": person == facts.host,
        "invitation": invitation_of(token) if facts.invitation and seats else None,
        "moves": [game.record.spell(move) for move in game.record.moves],
        "lines": _lines(table, table.visible(person, [at])),
        "end": table.id_of(tree.end),
        "latest": _latest(table, game),
        "over": table.over,
        "winner": game.record.winner(),
        "your_turn": game.to_move in seats,
        "thinking": table.bot_is_due,
        "clock": {"used": round(thought, 2), "limit": MAX_SECONDS},
        "may_analyze": table.may_analyze,
        "may_redo": table.may_redo(person),
        **_rules(game.record),
        # The rest is of the shown position.
        "at": table.id_of(at),
        "number": shown.record.last_number,
        "key": str(shown.state.key),
        "to_move": shown.to_move,
        "next": shown.state.to_move,  # whose stone would follow, after a resignation too
        "status": shown.status(),
        "comment": tree.nodes[at].comment,
        "may_undo": _may_undo(table, person, at),
        "may_promote": table.may_promote(person, at),
        "analysis": table.may_analyze and not shown.state.is_terminal,
        "board": board_view(shown, shown.record.spell),
        "link": _link(shown.record),
    }
