import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

ENGINE = Path(__file__).with_name("scripted_engine.py")


@pytest.fixture
def against(cli, tmp_path):
    pids = tmp_path / "pids; $(not a shell)"

    def play(mode, timeout=20):
        command = shlex.join([sys.executable, str(ENGINE), mode, str(pids)])
        arguments = "--size", 4, "--games", 2, "--timeout", timeout, "--json"
        status, out = cli("eval", "heuristic", "--against", f"htp:{command}", *arguments)
        for pid in pids.read_text().split():
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(int(pid))
                with suppress(psutil.TimeoutExpired):
                    process.wait(0.2)
                assert process.status() == psutil.STATUS_ZOMBIE
        return status, json.loads(out)

    return play


@pytest.mark.parametrize(
    ("mode", "reason"),
    [
        ("crash", "exited"),
        ("hang", "did not answer"),
        ("flood", "did not answer"),
        ("endless", "not HTP"),
        ("nonsense", "not HTP"),
        ("illegal", "off the board"),
        ("refuse", "refused"),
    ],
)
def test_a_faulty_engine_loses_nothing_and_is_cleaned_up(against, mode, reason):
    status, result = against(mode, 0.7 if "answer" in reason else 20)
    assert (result["faults"], result["wins"], result["losses"]) == (2, 0, 0)
    assert (
        reason in result["fault_details"][1]["reason"] and "every game ended in a fault" in status
    )


@pytest.mark.parametrize("mode", ["good", "chatty", "resign"])
def test_a_working_engine_plays_to_the_end(against, mode):
    status, result = against(mode)
    assert (status, result["faults"], result["wins"] + result["losses"]) == (0, 0, 2)
