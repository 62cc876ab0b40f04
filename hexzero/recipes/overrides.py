"""Makes what users type, and the files they write, mean to Hydra what they mean to them."""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from hexzero.base.errors import InputError
from hexzero.recipes.resuming import opened_for_resume

PACKAGE_LINE = "# @package _global_"
PATH_KEYS = ("run_dir", "resume", "init_from", "teacher", "records")

_PATH_OVERRIDE = re.compile(rf"(\+*({'|'.join(PATH_KEYS)})=)(.+)", re.DOTALL)
_AT_ROOT = "+experiment@_global_="


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _is_hydra_syntax(value: str, sweeps: bool) -> bool:
    """Whether it was written for Hydra: null, quoted, escaped, or a sweep such as choice(a,b)."""
    with suppress(HydraException):
        parsed = OverridesParser.create().parse_override(f"key={value}")
        if parsed.is_sweep_override():
            return sweeps and bool(re.search(r"""^choice\(|['"\\]""", value))
        escaped = isinstance(parsed.value(), str) and (value[0] in "'\"" or "\\" in value)
        return escaped or parsed.value() is None
    return False


def _path_as_typed(override: str, multirun: bool) -> str:
    if not (found := _PATH_OVERRIDE.fullmatch(override)):
        return override
    prefix, key, value = found.groups()
    sweeps = multirun and key != "run_dir" and not Path(value).expanduser().exists()
    if _is_hydra_syntax(value, sweeps) or (key == "records" and value[0] + value[-1] == "[]"):
        return override
    listed = value.split(",") if sweeps and "${" not in value else [value]
    return prefix + ",".join(part if part == "null" else _quoted(part) for part in listed)


def _experiment_at_root(override: str, config_dir: str | Path | None) -> str:
    """Hydra sees a package line only at the very top, but an experiment always means the root."""
    key, _, names = override.partition("=")
    if key.lstrip("+") == "experiment" and config_dir is not None:
        for name in names.split(","):
            path = Path(config_dir, "experiment", f"{name.removesuffix('.yaml')}.yaml")
            if path.is_file() and not re.match(rb"\s*#\s*@package", path.read_bytes()):
                return _AT_ROOT + names
    return override


def for_hydra(
    arguments: Sequence[str], config_dir: str | Path | None = None, multirun: bool = False
) -> list[str]:
    """Paths are quoted, so that none is read as a number, a list or a slip in Hydra's grammar."""
    texts = opened_for_resume(arguments)
    return [_experiment_at_root(_path_as_typed(text, multirun), config_dir) for text in texts]


def as_named(override: str) -> str:
    """An experiment's override as it was typed."""
    return override.replace(_AT_ROOT, "experiment=", 1)


def key_of(override: str) -> str:
    return as_named(override).lstrip("+~").partition("=")[0]


def for_the_run(overrides: Iterable[str]) -> list[str]:
    """Leaves out those that set Hydra itself up."""
    return [text for text in overrides if not re.match(r"[+~]*hydra[./]", text)]


def searching(config_dir: str | Path) -> str:
    """The override that does what --config-dir does."""
    if not Path(config_dir).is_dir():
        raise InputError(f"there is no folder of configs at {config_dir}")
    return f"hydra.searchpath=[{_quoted(f'file://{Path(config_dir).resolve()}')}]"


def resume_command(run_dir: Path, modules: Iterable[str] = ()) -> str:
    """For pasting into a shell."""
    value = re.sub(r"(\\*)\$\{", r"\1\1\\${", str(run_dir))  # or it would be interpolated
    if _is_hydra_syntax(value, sweeps=False):
        value = _quoted(value)
    own = (name for name in modules if name.partition(".")[0] not in ("hexzero", "torch"))
    imports = "".join(f"--import {shlex.quote(name)} " for name in own)
    return f"hexzero {imports}train resume={shlex.quote(value)}"
