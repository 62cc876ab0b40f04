"""config.yaml: a run's settings as its owner reads them, and may edit them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hexzero.base.errors import InputError
from hexzero.config.base import parse
from hexzero.config.run import TrainConfig
from hexzero.runs.manifest import Manifest, label_of

NAME = "config.yaml"
_GONE = object()

Key = tuple[str, ...]


def text_of(manifest: Manifest) -> str:
    text = yaml.safe_dump(manifest.stored, sort_keys=False, allow_unicode=True)
    label = label_of(manifest.overrides)
    return f"# {' '.join(label.split())}\n{text}" if label else text


def is_edited(run_dir: Path, manifest: Manifest) -> bool:
    path = run_dir / NAME
    return path.is_file() and path.read_text("utf-8-sig", "replace") != text_of(manifest)


def _load(text: str) -> dict[str, Any]:
    """As Hydra reads YAML, in which 1e-3 is a number and no key may come twice."""
    values = OmegaConf.to_container(OmegaConf.create(text))
    if not isinstance(values, dict):
        raise ValueError("it is not a mapping of keys")
    return {str(key): value for key, value in values.items()}


def _changes(
    old: dict[str, Any], new: dict[str, Any], within: Key = ()
) -> Iterator[tuple[Key, Any]]:
    """A class with its arguments is one setting."""
    for name in old | new:
        before, after = old.get(name, _GONE), new.get(name, _GONE)
        if isinstance(before, dict) and isinstance(after, dict) and "_target_" not in before:
            yield from _changes(before, after, (*within, name))
        elif before != after:
            yield (*within, name), after


def _edits(run_dir: Path, manifest: Manifest) -> dict[Key, Any]:
    if not is_edited(run_dir, manifest):
        return {}
    try:
        edited = _load((run_dir / NAME).read_text("utf-8-sig"))
        return dict(_changes(_load(text_of(manifest)), edited))
    except (ValueError, AssertionError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise _unusable(run_dir, error) from None


def _unusable(run_dir: Path, error: Exception) -> InputError:
    return InputError(
        f"{run_dir / NAME} was edited, and cannot be used: {' '.join(str(error).split())}. "
        "Mend it, or delete it to go on with the settings that the run had"
    )


def _holder(values: Any, key: Key) -> Any:
    for name in key[:-1]:
        values = values.get(name, {})
    return values


def edited_config(run_dir: Path, manifest: Manifest) -> dict[str, Any]:
    """The run's settings with the file's edits. Deleting lines drops a class, and nothing else."""
    values, edits = manifest.config, _edits(run_dir, manifest)
    for key, value in edits.items():
        holder = _holder(values, key)
        if value is not _GONE:
            holder[key[-1]] = value
        elif isinstance(old := holder.get(key[-1]), dict) and "_target_" in old:
            del holder[key[-1]]
    try:
        return parse(TrainConfig, values).model_dump() if edits else values
    except InputError as error:
        raise _unusable(run_dir, error) from None


def fate_of_edits(
    run_dir: Path, manifest: Manifest, config: dict[str, Any]
) -> tuple[list[str], list[str]]:
    """The edits that `config` has taken up, as overrides, and the keys of the others."""
    used, unused, wanted = [], [], edited_config(run_dir, manifest)
    for key, edit in _edits(run_dir, manifest).items():
        old, new, now = (_holder(v, key).get(key[-1]) for v in (manifest.config, wanted, config))
        if now == new and (new != old or edit is not _GONE):
            used.append(f"{'.'.join(key)}={now if isinstance(now, str) else json.dumps(now)}")
        else:
            unused.append(".".join(key))
    return used, unused
