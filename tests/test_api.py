import re
import subprocess
import sys
from pathlib import Path

import pytest

import hexzero
import hexzero.extend

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(("module", "page"), [(hexzero, "api"), (hexzero.extend, "extending")])
def test_every_public_name_exists_and_is_documented(module, page):
    documented = re.findall(r"`(\w+)[`(]", (DOCS / f"{page}.md").read_text())
    assert all(getattr(module, name) for name in module.__all__)
    assert not set(module.__all__) - set(documented)


def test_importing_every_name_needs_no_extra():
    hidden = "import sys; sys.modules.update(pettingzoo=None, gymnasium=None, ray=None, onnx=None)"
    subprocess.run([sys.executable, "-c", f"{hidden}; from hexzero import *"], check=True)
