"""SGF's syntax: from text to the nodes of the main line."""

import re
from dataclasses import dataclass, field

from hexzero.errors import InputError
from hexzero.records.record import MAX_NESTING, MAX_STEPS

START = re.compile(r"\(\s*+;")
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)|\[((?:[^\\\]]++|\\.)*+)\])", re.DOTALL)
_MAX_VALUES = 100_000
_CHARSET = re.compile(rb"(?<![A-Z])CA\s*+\[\s*+([\w-]{1,40})\s*+\]", re.IGNORECASE)
_NEXT_TREE = re.compile(rb"(?<=\))(?=\s*+\(\s*+;[^;()]{0,500}?CA\s*+\[)", re.IGNORECASE)


@dataclass
class Node:
    offset: int
    properties: dict[str, list[str]] = field(default_factory=dict)

    def text(self, name: str) -> str:
        return self.properties.get(name, [""])[0].strip()


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def by_charset(data: bytes) -> list[tuple[str, bytes]]:
    """Cuts a file ahead of each tree that has a CA property, and gives what each part's CA says."""
    parts = _NEXT_TREE.split(data)
    return [(found[1].decode() if (found := _CHARSET.search(p)) else "", p) for p in parts]


def _unescape(value: str) -> str:
    return re.sub(r"\\(?:\n|(.))", lambda found: found[1] or "", value)


def escape(value: str) -> str:
    return re.sub(r"([\\\]])", r"\\\1", value)


def main_line(text: str, offset: int) -> list[Node]:
    return read_tree(text, offset)[0]


def read_tree(text: str, offset: int) -> tuple[list[Node], int]:
    """The tree's main line, which is every node before the first `)`, and where the tree ends."""
    nodes: list[Node] = []
    depth, kept, on_main_line, name = 0, 0, True, ""
    awaiting_value = False

    def fault(problem: str) -> InputError:
        return InputError(f"line {line_at(text, offset)}: {problem}")

    while token := _TOKEN.match(text, offset):
        mark, word, value = token.groups()
        offset = token.end()
        if value is not None:
            if not name:
                raise fault(f"the value [{value[:20]}] belongs to no property")
            awaiting_value = False
            if on_main_line:
                nodes[-1].properties.setdefault(name, []).append(_unescape(value))
                if (kept := kept + 1) > _MAX_VALUES:
                    raise fault(f"the main line has more than {_MAX_VALUES} values")
            continue
        if awaiting_value:
            raise fault(f"the property {name[:20]} has no value")
        # Old files spell names out, as in SiZe, and only the capitals count.
        name = re.sub("[a-z]", "", word) or word.upper() if word else ""
        awaiting_value = bool(word)
        if mark == "(" and (depth := depth + 1) > MAX_NESTING:
            raise fault(f"variations are nested more than {MAX_NESTING} deep")
        if mark == ";" and on_main_line:
            nodes.append(Node(offset))
            if len(nodes) > MAX_STEPS:
                raise fault(f"the main line has more than {MAX_STEPS} nodes")
        if mark == ")":
            on_main_line, depth = False, depth - 1
            if depth == 0:
                return nodes, offset
    rest = text[offset:].lstrip()
    offset = len(text) - len(rest)
    if not rest or rest.startswith("["):
        raise fault(f"the record is cut short: a {']' if rest else ')'} is missing")
    raise fault(f"unexpected text {rest[:20]!r}")
