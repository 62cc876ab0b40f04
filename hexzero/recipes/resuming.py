"""Overrides on top of a saved run, which has keys that Hydra's own configs lack."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

# Which keys there are under these depends on the run's game and classes.
_OPEN = re.compile(r"(game\.|(callbacks|model\.\w+|learner\.(optimizer|schedule|losses))\b)")
_MISSING = object()


def _opened(override: str) -> Iterator[str]:
    if _OPEN.match(override):
        yield f"++{override}"
    elif override.startswith("~") and _OPEN.match(override[1:]):
        key = override[1:].partition("=")[0]
        yield from (f"++{key}=deleted", f"~{key}")  # Hydra deletes only what is there
    else:
        yield override


def opened_for_resume(arguments: Sequence[str]) -> list[str]:
    """Lets such keys past Hydra. They are checked once they have joined the run's settings."""
    resumes = any(re.match(r"\+*resume=(?!null$)", text) for text in arguments)
    return [new for text in arguments for new in _opened(text)] if resumes else list(arguments)


def _is_class(setting: object) -> bool:
    return isinstance(setting, dict) and "_target_" in setting


def copy_key(key: str, source: dict[str, Any], target: dict[str, Any]) -> None:
    """Null drops a class, and another class does not inherit its arguments."""
    first, _, rest = key.partition(".")
    value = source.get(first, _MISSING)
    if rest and isinstance(value, dict):
        old = target[first] if isinstance(target.get(first), dict) else {}
        replaced = value.get("_target_", old.get("_target_")) != old.get("_target_")
        target[first] = {} if replaced else old
        copy_key(rest, value, target[first])
    elif value is _MISSING or (value is None and _is_class(target.get(first))):
        target.pop(first, None)
    else:
        target[first] = value
