"""The keys and recipes that earlier releases had. CHANGELOG.md has the same steps."""

import copy
import re
from typing import Any

_NO_GAIN = "cheap searches gained nothing, so leave it out"
# Each key's default, with which a run goes on just as it did, and what to do without it.
_KEYS = {
    "selfplay.cheap_rate": (0, _NO_GAIN),
    "selfplay.cheap_simulations": (4, _NO_GAIN),
    "learner.revive_steps": (0, "the default block learns without it, so leave it out"),
}
# The overrides that give the same settings.
_RECIPES = {
    "hex_hour": "experiment=hex_laptop max_minutes=60 model.blocks=6",
    "hex_long": "experiment=hex_laptop max_minutes=360 model.channels=48 model.blocks=8 "
    "replay.max_positions=500000",
    "hex_targets": "game=hex",
    "hexo_long": "experiment=hexo_laptop max_minutes=75 model.blocks=4 learner.batch_size=128",
    "quadhex_long": "experiment=quadhex_laptop max_minutes=22 model.blocks=6 "
    "search.simulations=24 learner.batch_size=128",
}


def advice_on(error: str) -> str | None:
    """For an error about an unknown key or file, if an earlier release had it."""
    for name in re.findall(r"\w+(?:[./]\w+)+", error):
        if name in _KEYS:
            return f"{name} is gone: {_KEYS[name][1]}"
        if (recipe := name.removeprefix("experiment/")) in _RECIPES:
            return f"experiment={recipe} is gone: in its place, give {_RECIPES[recipe]}"
    return None


def upgraded(stored: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A stored run's settings without the retired keys, and those of them that it had changed."""
    values, used = copy.deepcopy(stored), []
    for key, (default, _) in _KEYS.items():
        section, name = key.split(".")
        if isinstance(held := values.get(section), dict) and held.pop(name, default) != default:
            used.append(key)
    return values, used
