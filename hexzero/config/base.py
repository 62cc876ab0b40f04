"""What all settings share: bounded numbers, and errors that name the key."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, ValidationError

from hexzero.base.errors import InputError
from hexzero.config.retired import advice_on

Count = Annotated[int, Field(ge=1, le=10**12, strict=True)]
Natural = Annotated[int, Field(ge=0, le=10**12, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
NonNegative = Annotated[float, Field(ge=0, le=1e6)]
Simulations = Annotated[int, Field(ge=0, le=1_000_000, strict=True)]
Threads = Annotated[int, Field(ge=1, le=1024, strict=True)]
Games = Annotated[int, Field(ge=1, le=1 << 17, strict=True)]


def _names_a_class(part: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if not re.fullmatch(r"(\w+\.)+\w+", str(part.get("_target_"))):
        raise ValueError("needs a _target_ such as my_module.MyClass")
    return part


# A class of the user's own, as Hydra writes one: `_target_`, and its arguments beside it.
Part = Annotated[dict[str, JsonValue], AfterValidator(_names_a_class)]
PartName = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]


def modules_of(parts: Iterable[Part | None]) -> list[str]:
    return sorted({str(part["_target_"]).rpartition(".")[0] for part in parts if part})


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


S = TypeVar("S", bound=BaseModel)


def parse(schema: type[S], values: Any) -> S:
    """Validates `values`, with an error that names each key at fault."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = []
        for item in error.errors()[:5]:
            key = ".".join(map(str, item["loc"]))
            if item["type"] == "extra_forbidden":
                problems.append(advice_on(key) or f"unknown key {key}")
            elif item["type"] == "value_error":
                problems.append(f"{key}{': ' * bool(key)}{item['ctx']['error']}")
            elif item["type"] == "missing":
                problems.append(f"{key} is missing")
            else:
                problems.append(f"{key}={item['input']!r:.60}: {item['msg'].lower()}")
        raise InputError("; ".join(problems)) from None


def flatten(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat


def differences(old: dict[str, Any], new: dict[str, Any]) -> str:
    old, new = flatten(old), flatten(new)
    changed = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return ", ".join(f"{key} ({old.get(key)} to {new.get(key)})" for key in changed[:4])
