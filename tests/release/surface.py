"""What programs can rely on: the documented names, and the flags, config keys and routes.

A signature is written as its parameters' names, with `=` after those that are optional, and `*`
or `*args` ahead of those that are keyword-only.
"""

import argparse
import dataclasses
import importlib
import inspect
import io
import json
import pkgutil
import re
from pathlib import Path

import hexzero
from hexzero.base.bundled import bundled

WHOLE = ("hexzero", "hexzero.extend")  # all that they list is public
SPECIAL = ("__call__", "__enter__", "__exit__", "__len__", "__iter__", "__copy__", "__deepcopy__")


def _native_parameters(function):
    """pybind11 states a signature only in the docstring's first line."""
    lines = (function.__doc__ or "").splitlines()
    line = next(line for line in lines if re.match(r"(\d+\. )?\w+\((?!\*args, \*\*kw)", line))
    inside = line[line.index("(") + 1 : line.rindex(") ->")]
    while (bare := re.sub(r"\[[^][]*\]|\([^()]*\)|<[^<>]*>", "", inside)) != inside:
        inside = bare
    return [part.split(":")[0] + "=" * ("=" in part) for part in inside.split(", ") if part]


def _python_parameters(function):
    words = []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not {"*", "*args"} & set(words):
            words.append("*")
        starred = {p.VAR_POSITIONAL: "*args", p.VAR_KEYWORD: "**kwargs"}
        words.append(starred.get(p.kind, p.name + "=" * (p.default is not p.empty)))
    return words


def signature(value):
    """None for what is not a function or a class of this package."""
    if type(value).__name__ == "instancemethod":  # pybind11's
        return " ".join(_native_parameters(value)[1:])
    if not (inspect.isclass(value) or inspect.isroutine(value)):
        return None
    if not (getattr(value, "__module__", None) or "").startswith("hexzero"):
        return None
    native = value.__init__ if inspect.isclass(value) else value
    try:
        words = _python_parameters(value)
    except ValueError:
        try:
            words = _native_parameters(native)
        except StopIteration:
            return None  # an exception, or a native class with no constructor
    return " ".join(word for word in words if word not in ("self", "/"))


def lookup(path):
    """`module:Name.member`. A field of a class gives None. Raises if there is no such name."""
    module, _, names = path.partition(":")
    value = importlib.import_module(module)
    for name in filter(None, names.split(".")):
        if name in _fields(value) and not hasattr(value, name):
            return None
        value = getattr(value, name)
    return value


def _fields(value):
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return list(getattr(value, "model_fields", ())) if inspect.isclass(value) else []


def _members(cls):
    own = (base for base in cls.__mro__ if base.__module__.startswith("hexzero"))
    names = {name for base in own for name in vars(base)} | set(_fields(cls))
    return sorted(n for n in names if (n in SPECIAL or n[0] != "_") and n != "model_config")


def shown():
    """The code that this release's manual and notebooks show."""
    root = Path(hexzero.__file__).parents[1]
    pages = [root / "README.md", *sorted(root.glob("docs/*.md"))]
    code = re.findall(r"```.*?```|`[^`]+`", "\n".join(p.read_text() for p in pages), re.DOTALL)
    for path in sorted(root.glob("notebooks/*.ipynb")):
        code += ["".join(cell["source"]) for cell in json.loads(path.read_text())["cells"]]
    return "\n".join(code)


def _shown_part(parameters, code):
    """Without the optional ones at its end that are never shown."""
    kept = (parameters or "").split()
    while kept and kept[-1].endswith("=") and not re.search(rf"\b{kept[-1][:-1]}[=`,)]", code):
        kept.pop()
    return parameters and " ".join(kept)


def names():
    """Those that are shown, of `hexzero` and of the modules that are, and of their classes."""
    found, code = {}, shown()
    words = set(re.findall(r"\b[A-Za-z]\w*", code))
    modules = (m.name for m in pkgutil.walk_packages(hexzero.__path__, "hexzero."))
    for name in [
        "hexzero",
        *(m for m in modules if re.search(rf"{re.escape(m)}(\.| import)", code)),
    ]:
        module = importlib.import_module(name)
        own = {n for n, value in vars(module).items() if getattr(value, "__module__", "") == name}
        for public in sorted(module.__all__ if name in WHOLE else own & words):
            value = getattr(module, public)
            found[f"{name}:{public}"] = _shown_part(signature(value), code)
            for member in _members(value) if inspect.isclass(value) else ():
                if member in words or member in SPECIAL:
                    path = f"{name}:{public}.{member}"
                    found[path] = _shown_part(signature(lookup(path)), code)
    return found


def signature_breaks(old, new):
    """Why a call that suited `old` might fail with `new`."""

    def split(text):
        words = text.split()
        star = next((i for i, word in enumerate(words) if word[0] == "*"), len(words))
        named = {word.rstrip("="): word.endswith("=") for word in words if word[0] != "*"}
        return [word.rstrip("=") for word in words[:star]], named, {*words} & {"*args", "**kwargs"}

    (old_order, old_named, old_stars), (order, named, stars) = split(old), split(new)
    breaks = [f"{star} is gone" for star in old_stars - stars]
    if order[: len(old_order)] != old_order:
        breaks.append("the order changed")
    if "**kwargs" not in stars:
        breaks += [f"{name} is gone" for name in old_named if name not in named]
    required = (name for name, optional in named.items() if not optional)
    return breaks + [f"{name} is now required" for name in required if old_named.get(name, True)]


def parsers():
    from hexzero.cli.main import _parser

    top = _parser()
    [commands] = (a for a in top._actions if isinstance(a, argparse._SubParsersAction))
    return {"hexzero": top} | {f"hexzero {name}": p for name, p in commands.choices.items()}


def flags():
    """A positional argument goes by its place."""
    found = {}
    for command, parser in parsers().items():
        places = [action for action in parser._actions if not action.option_strings]
        for action in parser._actions:
            for flag in action.option_strings or [f"#{places.index(action) + 1}"]:
                found[f"{command} {flag}"] = {
                    "values": 1 if action.nargs is None else action.nargs,
                    "required": action.required,
                    "choices": list(action.choices or ()),
                }
    return found


def flatten(values, prefix=""):
    flat = {}
    for key, value in values.items():
        nested = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def config_groups():
    files = sorted(Path(bundled("configs")).glob("*/*.yaml"))
    return {f"{path.parent.name}={path.stem}": None for path in files}


def config_keys():
    from hexzero.recipes.composing import compose

    return flatten(compose([]).model_dump())


def routes():
    """Each documented route's query, header and body fields, written as a signature."""
    from hexzero.ui.web.app import create_app
    from hexzero.ui.web.roster import Roster

    schema, found = create_app(Roster({}), store=None).openapi(), {}
    code = shown()
    for path in (path for path in schema["paths"] if path in code):
        for method, route in schema["paths"][path].items():
            inputs = route.get("parameters", [])
            fields = {p["name"]: p["required"] for p in inputs if p["in"] != "path"}
            if model := re.search(r"#/components/schemas/(\w+)", str(route.get("requestBody"))):
                body = schema["components"]["schemas"][model[1]]
                fields |= {name: name in body.get("required", ()) for name in body["properties"]}
            words = ["*", *(name + "=" * (not needed) for name, needed in fields.items())]
            found[f"{method.upper()} {re.sub('{[^}]*}', '{}', path)}"] = " ".join(words)
    return found


def htp_commands():
    from hexzero.ui.htp_engine import HtpEngine

    out = io.StringIO()
    HtpEngine(hexzero.load_player("random"), hexzero.new_game(), out).serve(["list_commands"])
    return dict.fromkeys(out.getvalue().split()[1:])
