"""Everything that needs a GPU, in under ten minutes. `make gpu-check` runs it.

It prints a report to paste into a bug report, and then one line of verdict.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOTAL_SECONDS = 570
LEAST_SCORE = 0.8  # of the raw policy, against its own first weights
BUSY_TARGET, FUSED_TARGET = 85, 3


class Failure(Exception):
    pass


def require(condition: object, message: str) -> None:
    if not condition:
        raise Failure(message)


def gpu_load() -> list[int]:
    query = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        return [max(map(int, subprocess.check_output(query, timeout=10).split()))]
    return []


class Check:
    def __init__(self, folder: Path, device: str, minutes: float, recipe: list[str]) -> None:
        self._folder, self._device, self._minutes = folder, device, minutes
        self._recipe = [*recipe, f"device={device}"]
        self._deadline = time.monotonic() + TOTAL_SECONDS

    def _run(self, *arguments: object, meanwhile: Callable[[], None] = lambda: None) -> str:
        command = [sys.executable, "-m", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=ROOT, text=True, process_group=0, **pipes) as child:
            try:
                while time.monotonic() < self._deadline:
                    with suppress(subprocess.TimeoutExpired):
                        out, errors = child.communicate(timeout=1)
                        last = (errors.strip() or out).splitlines()[-15:]
                        require(child.returncode == 0, "\n".join(last))
                        require("going on without" not in errors, errors.strip())
                        return out
                    meanwhile()
                raise Failure(f"the check's {TOTAL_SECONDS} s ran out")
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)

    def _starts(self) -> list[int]:
        manifest = json.loads((self._folder / "short" / "run.json").read_text())
        return [start["step"] for start in manifest["starts"]]

    def _steps(self, run: str) -> int:
        newest = max((self._folder / run / "checkpoints").glob("step-*"))
        return int(newest.stem.removeprefix("step-"))

    def doctor(self) -> str:
        return self._run("hexzero", "doctor", *self._recipe).strip()

    def tests(self) -> str:
        chosen = ("-k", "rehearsal") if self._device == "cpu" else ("-m", "cuda")
        summary = self._run("pytest", "-q", "--tb=line", "tests/gpu", *chosen).splitlines()[-1]
        require("skipped" not in summary, summary)
        return summary

    def learning(self) -> str:
        run, device = self._folder / "short", f"device={self._device}"
        small = "game.size=7", "learner.batch_size=128", "evaluation.final_games=0"
        self._run(
            "hexzero", "train", *small, device, f"max_minutes={self._minutes}", f"run_dir={run}"
        )
        first = min((run / "checkpoints").glob("step-*"))
        options = "--simulations", 0, "--device", self._device, "--json"
        score = json.loads(self._run("hexzero", "eval", run, "--against", first, *options))["score"]
        result = f"after {self._steps('short')} steps it scores {score:.2f} against its start"
        require(score >= LEAST_SCORE, result)
        return result

    def resume(self) -> str:
        saved = self._steps("short")
        more = "max_minutes=null", f"max_steps={saved + 20}"
        self._run("hexzero", "train", f"resume={self._folder / 'short'}", *more)
        result = f"from step {self._starts()[-1]} to {self._steps('short')}"
        require((self._starts()[-1], self._steps("short")) == (saved, saved + 20), result)
        return result

    def load(self) -> str:
        """The recipe on its full board, without its matches."""
        loads: list[int] = []
        bare = "curriculum=[]", "evaluation.share=0", "evaluation.final_games=0"
        length = f"max_minutes={2 * self._minutes}", f"run_dir={self._folder / 'load'}"
        self._run(
            *("hexzero", "train", *self._recipe, *bare, *length),
            meanwhile=lambda: loads.extend(gpu_load()),
        )
        busy = f"{statistics.fmean(loads[len(loads) // 2 :]):.0f}%" if loads else "not measured"
        return f"{self._steps('load')} steps; GPU busy: {busy} (the aim is {BUSY_TARGET}%)"

    def benchmark(self) -> str:
        out = self._run("hexzero", "bench", "--loop-seconds", 0, *self._recipe)
        return f"{out}the aim for fused over plain is {FUSED_TARGET}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", nargs="*", default=["experiment=hex_gpu"], help="overrides")
    parser.add_argument("--device", default="cuda", help="cuda:N, or cpu to rehearse")
    parser.add_argument("--minutes", type=float, default=0.75, help="of the run that must learn")
    args = parser.parse_args()
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        check = Check(Path(folder), args.device, args.minutes, args.recipe)
        for name in ("doctor", "tests", "learning", "resume", "load", "benchmark"):
            began = time.monotonic()
            try:
                verdict, text = "ok", getattr(check, name)()
            except (Failure, ValueError) as error:  # a run that never began has no checkpoint
                verdict, text = "FAILED", str(error)
                failed.append(name)
            print(f"== {name}: {verdict}, {time.monotonic() - began:.0f} s\n{text}\n", flush=True)
            if failed == ["doctor"] and "error: device" in text:
                break
    place = " on the CPU, which says nothing of a GPU" * (args.device == "cpu")
    print(f"gpu-check FAILED{place}: {', '.join(failed)}" if failed else f"gpu-check passed{place}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
