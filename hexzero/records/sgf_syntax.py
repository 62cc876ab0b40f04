"""SGF's syntax: where a tree ends, and its nodes' properties as they are written."""

import re

from hexzero.base.errors import InputError
from hexzero.records.record import MAX_NESTING, MAX_NODES, MAX_STEPS
from hexzero.records.text import line_at
from hexzero.records.tree import ROOT, Node, Tree

START = re.compile(r"\(\s*+;")
# Only a root has these properties, so this finds the game after one that is cut short.
GAME_START = re.compile(
    r"\(\s*+;(?:\s*+[A-Z]{1,9}+\s*+\[[^][]{0,200}+\]){0,20}?\s*+(?:FF|GM|SZ)\s*+\[[0-9: ]++\]",
    re.IGNORECASE,
)
_TO_BRACKET = re.compile(
    rf"(?:[^()\[]++|\[(?:[^\\\](]++|\\.|(?!{GAME_START.pattern})\()*+\])*+([()])",
    re.IGNORECASE | re.DOTALL,
)
# Files that were merged have roots among their variations. They close within this many characters.
_MERGED_WITHIN = 1 << 17
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)|\[((?:[^\\\]]++|\\.)*+)\])", re.DOTALL)
_MAX_VALUES = 4 * MAX_NODES


def tree_end(text: str, offset: int) -> int | None:
    """Just past the `)` that closes the tree, or None if it is cut short."""
    depth, limit = 0, len(text)
    inner_root = 0  # the depth at which one began, while it is open
    while bracket := _TO_BRACKET.match(text, offset, limit):
        offset = bracket.end()
        if depth and bracket[1] == "(" and GAME_START.match(text, offset - 1):
            if inner_root:
                break
            limit, inner_root = min(limit, offset + _MERGED_WITHIN), depth
        if (depth := depth + (1 if bracket[1] == "(" else -1)) == 0:
            return offset
        inner_root *= depth > inner_root
    return None


def _unescape(value: str) -> str:
    return re.sub(r"\\(?:\n|(.))", lambda found: found[1] or "", value) if "\\" in value else value


def escape(value: str) -> str:
    return re.sub(r"([\\\[\]])", r"\\\1", value)


def read_tree(text: str, line: int) -> tuple[Tree, list[int]]:
    """The nodes hold only `properties`. Also gives where in the text each one begins."""
    tree, offsets = Tree(), list[int]()
    forks: list[int] = []
    at, offset, values, name = ROOT, 0, 0, ""
    awaiting_value, on_main_line = False, True

    def fault(problem: str) -> InputError:
        return InputError(f"line {line_at(text, offset, line)}: {problem}")

    while token := _TOKEN.match(text, offset):
        mark, word, value = token.groups()
        offset = token.end()
        if value is not None:
            if not name:
                raise fault(f"the value [{value[:20]}] belongs to no property")
            awaiting_value = False
            tree.nodes[at].properties.setdefault(name, []).append(_unescape(value))
            if (values := values + 1) > _MAX_VALUES:
                raise fault(f"the game has more than {_MAX_VALUES} values")
            continue
        if awaiting_value:
            raise fault(f"the property {name[:20]} has no value")
        name, awaiting_value = word or "", bool(word)
        if word and not word.isupper():
            # Old files spell names out, as in SiZe, and only the capitals count.
            name = re.sub("[a-z]", "", word) or word.upper()
        elif mark == ";":
            at = tree.add(at, Node()) if offsets else ROOT
            offsets.append(offset)
            if on_main_line:
                tree.end = at
            if tree.end > MAX_STEPS + 1:
                raise fault(f"the main line has more than {MAX_STEPS} nodes")
            if len(offsets) > MAX_NODES:
                raise fault(f"the game has more than {MAX_NODES} nodes")
        elif mark == "(":
            forks.append(at)
            if len(forks) > MAX_NESTING:
                raise fault(f"variations are nested more than {MAX_NESTING} deep")
        elif mark == ")":
            at, on_main_line = forks.pop(), False
            if not forks:
                return tree, offsets
    rest = text[offset:].lstrip()
    offset = len(text) - len(rest) if rest else offset
    if not rest or rest.startswith("["):
        raise fault(f"the record is cut short: a {']' if rest else ')'} is missing")
    raise fault(f"unexpected text {rest[:20]!r}")
