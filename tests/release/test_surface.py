"""A program written against the release keeps working. Additions that are optional pass."""

import json

import pytest
from release import golden, surface

from hexzero.recipes.composing import compose

FROZEN = json.loads((golden.FROZEN / "surface.json").read_text())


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
    assert not FROZEN["config_groups"].keys() - surface.config_groups().keys()


def test_config_keys_can_be_set_and_read():
    keys = FROZEN["config_keys"]
    config = compose([f"{key}={json.dumps(value)}" for key, value in keys.items()])
    assert surface.flatten(config.model_dump()).items() >= keys.items()


def test_routes():
    old, new = FROZEN["routes"], surface.routes()
    assert not old.keys() - new.keys()
    assert not [(r, why) for r in old if (why := surface.signature_breaks(old[r], new[r]))]


def test_htp_commands():
    assert not FROZEN["htp_commands"].keys() - surface.htp_commands().keys()
