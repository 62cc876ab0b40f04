"""Builds the classes that settings name with `_target_`.

A name may come from a file, so nothing is imported on its word, and it must lead to the kind of
class that its place needs. Hydra's own `instantiate` would import and call anything.
"""

import importlib
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from hexzero.base.errors import InputError

T = TypeVar("T")

READY_MADE = "hexzero.extend"

# Not every package that is imported: a file could then run any module of the standard library's.
_trusted: set[str] = set()


def import_user_module(name: str) -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(name)
    except ImportError as error:
        raise InputError(f"cannot import {name}: {error}") from None


def trust_package(name: str) -> None:
    """The user vouches for an imported package, so its modules may be imported when named."""
    _trusted.add(name)


def _module_of(name: str, key: str) -> ModuleType:
    module = name.rpartition(".")[0]
    covered = any(module.startswith(f"{package}.") for package in _trusted & sys.modules.keys())
    if module == READY_MADE or (covered and "__main__" not in module.split(".")):
        try:
            return importlib.import_module(module)
        except ImportError as error:
            raise InputError(f"{key}={name}: cannot import {module}: {error}") from None
    if (found := sys.modules.get(module)) is None:
        raise InputError(
            f"{key}={name} needs its module. If you trust it, import {module} first, "
            f"or run `hexzero --import {module} ...`"
        )
    return found


def find_class(name: str, base: type[T], key: str, kind: str | None = None) -> type[T]:
    module_name, _, class_name = name.rpartition(".")
    module = _module_of(name, key)
    found = vars(module).get(class_name)
    if found is None and kind is None:
        raise InputError(f"{key}={name}: {module_name} has no {class_name}")
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{key}={name} is not a {kind or base.__name__} class")
    return found


def build_part(part: dict[str, Any], base: type[T], key: str, *given: Any, **defaults: Any) -> T:
    """Calls the class with `given`, and then with the part's own arguments over `defaults`."""
    name, arguments = str(part["_target_"]), defaults | part
    del arguments["_target_"]
    found = find_class(name, base, f"{key}._target_")
    try:
        inspect.signature(found).bind(*given, **arguments)
    except TypeError as error:
        raise InputError(f"{key}: the arguments do not suit {name}: {error}") from None
    return found(*given, **arguments)
