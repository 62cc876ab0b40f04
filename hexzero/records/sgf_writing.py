"""Writes a tree as SGF that HexGui opens."""

from hexzero.games import Move, new_game, traits
from hexzero.records.game_tree import GameTree, changes
from hexzero.records.record import Record
from hexzero.records.sgf import COLOURS, ENDING, RESULT, SETUP, WRITER, other_rules
from hexzero.records.sgf_syntax import escape
from hexzero.records.tree import ROOT, Node

_WORDS: dict[Move, str] = {"swap": "swap-pieces", "time": "forfeit", "unknown": "", "draw": ""}
_WIDTH = 72


def _result(record: Record, tree: GameTree) -> str:
    """The file's own RE stands if it says more, such as B+3 or Void, and nothing else."""
    kept = tree.nodes[ROOT].properties.get("RE", [""])[0]
    if (winner := record.winner()) is None:
        return "0" if record.over else kept * (not RESULT.match(kept.strip()))
    known = record.resigned is not None and record.ending != "unknown"
    result = f"{COLOURS[winner ^ tree.sides_swapped]}+{record.ending.title() * known}"
    return kept if kept.upper().startswith(result) else result


def _root(record: Record, tree: GameTree) -> None:
    """Gives the root what the file must say of the whole game."""
    start, swap, root = record.start, traits(record.start).swap, tree.nodes[ROOT]
    rules = [start.game] * (start.game != "hex")
    if swap or (rules and swap is not None):
        rules.append("swap" if swap else "no-swap")
    rules += (f"{k}={int(v)}" for k, v in start.options.items() if k not in ("size", "swap"))
    ours = {
        "FF": "4",
        "GM": "11",
        "CA": "UTF-8",
        "AP": WRITER,
        "SZ": str(start.options["size"]),
        "RU": " ".join([*rules, other_rules(root)]).strip(),
        "PB": tree.names[0],
        "PW": tree.names[1],
        "RE": _result(record, tree),
    }
    kept = {name: values for name, values in root.properties.items() if name not in ours}
    root.properties = {name: [value] for name, value in ours.items() if value} | kept
    if (empty := new_game(start.game, **start.options)).key != start.key:
        setup = changes(empty, start)
        root.setup = setup.setup | root.setup
        root.to_move = setup.to_move if root.to_move is None else root.to_move


def _node(node: Node, in_result: bool) -> str:
    """`in_result` says that RE tells how this node ends the game."""
    values = {name: [c for c in node.setup if node.setup[c] == to] for name, to in SETUP.items()}
    values["PL"] = [] if node.to_move is None else [COLOURS[node.to_move]]
    if word := node.move and _WORDS.get(node.move, node.move):
        values[COLOURS[node.side or 0]] = [word]
    if node.is_ending and word != node.move and not in_result:
        values[ENDING] = [
            f"{node.move}" + (f" {COLOURS[node.side]}" if node.side in (0, 1) else "")
        ]
    values["C"] = [node.comment] if node.comment else []
    parts = (node.properties, values) if node.parent is None else (values, node.properties)
    listed = [item for part in parts for item in part.items()]
    return ";" + "".join(n + "".join(f"[{escape(str(v))}]" for v in vs) for n, vs in listed if vs)


def format_sgf(record: Record) -> str:
    tree = GameTree(record)
    _root(record, tree)
    end = tree.nodes[tree.end]
    in_result = end.move == "time"
    is_bare = end.is_ending and not end.children and _node(end, True) == ";"
    if is_bare and not record.final().is_terminal:
        tree.remove(tree.end)  # RE alone says it
    if tree.nodes[tree.end].children:
        # The first variation always goes on with the main line, so an empty one ends it.
        tree.end_at(tree.add(tree.end, Node()))
    lines, waiting = [""], list[int | str]([")", ROOT, "("])
    while waiting:
        if isinstance(item := waiting.pop(), int):
            node = tree.nodes[item]
            fork = len(node.children) > 1
            for child in reversed(node.children):
                waiting += [")", child, "("] if fork else [child]
            item = _node(node, in_result and node is end)
        is_full = len(lines) == 1 or len(lines[-1]) + len(item) > _WIDTH  # the root has its own
        if is_full and item != ")" and lines[-1][-1:] not in "()":
            lines.append("")
        lines[-1] += item
    return "\n".join(lines) + "\n"
