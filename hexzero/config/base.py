"""What all settings share: bounded numbers, and errors that name the key."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hexzero.errors import InputError

Count = Annotated[int, Field(ge=1, le=10**12, strict=True)]
Natural = Annotated[int, Field(ge=0, le=10**12, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
NonNegative = Annotated[float, Field(ge=0, le=1e6)]
Simulations = Annotated[int, Field(ge=0, le=1_000_000, strict=True)]
Threads = Annotated[int, Field(ge=1, le=1024, strict=True)]
Games = Annotated[int, Field(ge=1, le=1 << 17, strict=True)]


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
                problems.append(f"unknown key {key}")
            elif item["type"] == "value_error":
                problems.append(f"{key}{': ' * bool(key)}{item['ctx']['error']}")
            elif item["type"] == "missing":
                problems.append(f"{key} is missing")
            else:
                problems.append(f"{key}={item['input']!r:.60}: {item['msg'].lower()}")
        raise InputError("; ".join(problems)) from None
