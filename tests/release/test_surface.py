"""A program written against the release keeps working. Additions that are optional pass."""

import json
import re

import pytest
import reference as ref
from release import golden, surface

from hexzero.recipes.composing import compose

FROZEN = json.loads((ref.DATA / f"release-{golden.RELEASES[-1]}" / "surface.json").read_text())
UPGRADE_STEPS = (ref.DATA.parents[1] / "CHANGELOG.md").read_text()


def unexplained(gone):
    """Those of them that have no upgrade step."""
    return {key for key in gone if not re.search(rf"`(\w+=)?{key.split('=')[-1]}\b", UPGRADE_STEPS)}


def test_names_and_signatures():
    breaks = {}
    for path, old in FROZEN["names"].items():
        try:
            value = surface.lookup(path)
        except (ImportError, AttributeError):
            breaks[path] = "is gone"
            continue
        if old is None:
            continue
        if (new := surface.signature(value)) is None:
            breaks[path] = "is no longer a function or a class"
        elif reasons := surface.signature_breaks(old, new):
            breaks[path] = f"({old}) became ({new}): {', '.join(reasons)}"
    assert not breaks, "\n".join(f"{path} {why}" for path, why in breaks.items())


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        ("a b= * c=", True),
        ("a= b= d= * e= c=", True),
        ("a b= c=", True),
        ("a b= **kwargs", True),
        ("b= a= * c=", False),
        ("a d= b= * c=", False),
        ("a * b= c=", False),
        ("a b * c=", False),
        ("a b= * c= d", False),
        ("a b=", False),
        ("x b= * c=", False),
    ],
)
def test_which_changes_to_a_signature_pass(new, fits):
    assert (not surface.signature_breaks("a b= * c=", new)) == fits


def test_flags():
    old, new = FROZEN["flags"], surface.flags()
    assert not old.keys() - new.keys()
    wider = {1: ("?", "+", "*"), "+": ("*",), "?": ("*",)}
    for flag, was in old.items():
        now = new[flag]
        assert now["values"] in (was["values"], *wider.get(was["values"], ())), flag
        assert was["required"] or not now["required"], flag
        assert not now["choices"] or (was["choices"] and {*was["choices"]} <= {*now["choices"]})
    commands = {flag.rpartition(" ")[0] for flag in old}
    added = [flag for flag in new.keys() - old.keys() if flag.rpartition(" ")[0] in commands]
    assert not [flag for flag in added if new[flag]["required"]]


def test_config_groups():
    assert not unexplained(FROZEN["config_groups"].keys() - surface.config_groups().keys())


def override(value):
    """Hydra's grammar is JSON's, but that keys have no quotes."""
    return re.sub(r'"(\w+)":', r"\1:", json.dumps(value))


def holds(new, old):
    """A mapping may have gained keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return all(holds(*pair) for pair in zip(new, old, strict=True))
    return new == old


def test_config_keys_can_be_set_and_read():
    keys, known = FROZEN["config_keys"], surface.config_keys()
    gone = {key for key in keys if not any(f"{now}.".startswith(f"{key}.") for now in known)}
    assert not unexplained(gone)
    keys = {key: value for key, value in keys.items() if key not in gone and value != {}}
    settings = [f"{key}={override(value)}" for key, value in keys.items()]
    config = compose([*settings, "model.block=relu"])  # the only one with an activation_weight
    assert holds(surface.flatten(config.model_dump()), keys)


def test_routes():
    old, new = FROZEN["routes"], surface.routes()
    assert not old.keys() - new.keys()
    assert not [(r, why) for r in old if (why := surface.signature_breaks(old[r], new[r]))]


def test_htp_commands():
    assert not FROZEN["htp_commands"].keys() - surface.htp_commands().keys()
