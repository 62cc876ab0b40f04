"""docs/extending.md as written, from an installed wheel and outside the checkout."""

import json
import os
import re
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from hexzero.training.curves import read_curves

ROOT = Path(__file__).parents[1]


def blocks(language):
    page = (ROOT / "docs" / "extending.md").read_text()
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture
def installed(tmp_path):
    """The commands of an environment with hexzero from a wheel, and this one's other packages."""
    home, pip = tmp_path / "environment", [sys.executable, "-m", "pip", "--quiet"]
    build = ["--no-deps", "--no-build-isolation", "-C", "build-dir=build/{wheel_tag}"]
    tools = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run([*pip, "wheel", *build, "--wheel-dir", tmp_path, ROOT], check=True, env=tools)
    venv.create(home, symlinks=True)
    install = ["install", "--no-deps", "--no-compile", *tmp_path.glob("*.whl")]
    subprocess.run([*pip, "--python", home / "bin" / "python", *install], check=True)
    # As plain paths, so that the hooks of an editable install are not run.
    others = [path for path in {*sys.path, *site.getsitepackages()} if path.endswith("-packages")]
    [packages] = home.glob("lib/python*/site-packages")
    (packages / "others.pth").write_text("\n".join(others))
    return home / "bin"


def test_the_example_trains_resumes_and_plays(installed, tmp_path):
    (folder := tmp_path / "work" / "conf" / "experiment").mkdir(parents=True)
    (folder / "mine.yaml").write_text(blocks("yaml")[0] + "evaluation: { final_games: 0 }\n")
    (tmp_path / "work" / "my_ideas.py").write_text(blocks("python")[1])
    where = "python -c \"import hexzero.base.bundled as b; print(b.bundled('checkpoints'))\"\n"
    done = subprocess.run(
        ["sh", "-ec", where + blocks("sh")[1]],
        cwd=tmp_path / "work",
        env=os.environ | {"PATH": f"{installed}:{os.environ['PATH']}", "PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    shipped = Path(done.stdout.splitlines()[0])
    assert shipped.is_relative_to(installed.parent) and (shipped / "hex.safetensors").exists()
    if (ROOT / ".git").exists():
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
        starts = json.loads((tmp_path / "work" / "mine" / "run.json").read_text())["starts"]
        assert starts[0]["commit"].removesuffix("-dirty") == head
    page = subprocess.check_output([installed / "hexzero", "manual", "extending"], cwd=tmp_path)
    assert page == (ROOT / "docs" / "extending.md").read_bytes()
    curves = read_curves(tmp_path / "work" / "mine")
    assert curves["loss/ownership"][-1][0] == 60
    assert curves["learner/learning_rate"][-1][1] == pytest.approx(0.0005)
