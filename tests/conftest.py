import pytest
from hypothesis import settings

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
]


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture
def tiny():
    return list(TINY)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and gives (exit status or message, standard output)."""
    import signal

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
