import importlib.util
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side
os.environ["HEXZERO_PROBE"] = "0"  # or each kind of network that plays would cost seconds
for cache in ("XDG_CACHE_HOME", "TRITON_HOME"):  # not the user's
    os.environ[cache] = str(Path(__file__).parents[1] / "build" / "test-cache")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Small enough that a run of a few steps takes a second or two.
TINY = [
    "game.size=4",
    "model.channels=16",
    "model.blocks=1",
    "model.pool_every=1",
    "search.simulations=4",
    "selfplay.games=8",
    "learner.batch_size=16",
    "replay.min_positions=32",
    "evaluation.share=0",
    "evaluation.final_games=0",
    "cores=1",
    "device=cpu",
    "probe=false",
]


def written(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def report(cli, *arguments):
    status, out = cli(*arguments, "--json")
    assert status == 0
    return json.loads(out)


def pytest_addoption(parser):
    parser.addoption("--core", help="test this build of the native core, not the installed one")


def pytest_configure(config):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's `&` has it ignored
    if path := config.getoption("--core"):
        assert "hexzero" not in sys.modules
        spec = importlib.util.spec_from_file_location("hexzero._core", path)
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
        assert importlib.import_module("hexzero").State is sys.modules[spec.name].State


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Only the tests marked `cuda` see a GPU, since the others' limits are for the CPU."""
    with pytest.MonkeyPatch.context() as patch:
        if shutil.which("nvidia-smi") and not item.get_closest_marker("cuda"):
            import torch

            torch.cuda.is_available()  # CUDA reads the environment only once
            patch.setattr(torch.cuda, "is_available", lambda: False)
            patch.setenv("CUDA_VISIBLE_DEVICES", "")
        return (yield)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture(params=[False, True], ids=["fastest", "portable"])
def kernels(request):
    from hexzero import _core  # not at the top, where it would come before --core

    _core.use_kernels("portable" if request.param else _core.kernel_names()[0])
    yield
    _core.use_kernels(_core.kernel_names()[0])


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny():
    return list(TINY)


@pytest.fixture(scope="session")
def run_dir(tmp_path_factory):
    """A finished run of Hex 4x4. Copy it before changing it."""
    from hexzero.recipes.composing import compose
    from hexzero.training.trainer import train

    path = tmp_path_factory.mktemp("finished") / "run"
    measured = ["evaluation.share=0.01", "evaluation.games=4", "evaluation.final_games=4"]
    measured.append("curriculum=[]")  # every game is then of the same rules
    train(compose([*TINY, *measured, "deterministic=true", "max_steps=30", f"run_dir={path}"]))
    return path


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and gives (exit status or message, standard output)."""
    from hexzero.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        handler, status = signal.getsignal(signal.SIGTERM), 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code or 0
        finally:
            signal.signal(signal.SIGTERM, handler)
        return status, capsys.readouterr().out

    return run
