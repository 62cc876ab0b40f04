"""The settings of the search in self-play. native/search/settings.hpp declares them."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, create_model

from hexzero._core import describe_search_settings
from hexzero.config.base import Settings

# Where training differs from the plain algorithm, or allows less.
_IN_TRAINING: dict[str, dict[str, Any]] = {
    "considered": {"default": 8, "ge": 2},
    "noise": {"default": 1.0},
    "c_scale": {"gt": 0},
    "q_floor": {"default": 0.1},
    "tactics": {"default": True},
    "cache": {"default": 128, "le": 4096},
}


def _field(name: str, declared: dict[str, Any]) -> tuple[Any, Any]:
    rules = declared | _IN_TRAINING.get(name, {})
    if "choices" in rules:
        return Literal[tuple(rules["choices"])], rules["default"]
    kind = type(rules["default"])
    return kind, Field(**rules, strict=kind is int)


if TYPE_CHECKING:

    class _Declared(Settings):
        def __getattr__(self, name: str) -> Any: ...

else:
    _Declared = create_model(
        "_Declared",
        __base__=Settings,
        **{name: _field(name, rules) for name, rules in describe_search_settings().items()},
    )


class SearchConfig(_Declared):
    simulations: int = Field(default=16, ge=2, le=1_000_000, strict=True)
