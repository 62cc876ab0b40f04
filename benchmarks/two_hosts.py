"""Runs the recipe of docs/clusters.md on two hosts, and cuts one off in the middle of the run.

The hosts are network namespaces with one cable between them and no route elsewhere, so this needs
Linux, root and iproute2. It fails unless every saved game survives, training goes on without the
host, and the host plays again once it is back.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hexzero.runs.directory import STATE, numbered
from hexzero.runs.replay import SHARD

DOC = Path(__file__).parents[1] / "docs" / "clusters.md"
PATIENCE = 400  # seconds, for any one thing to happen
ONE_WORKER = ["--cores", "1"]
# Added to the recipe's command. The window is never trimmed, so no saved game may go.
SMALL = shlex.split(
    "device=cpu cores=1 probe=false game.size=5 model.channels=16 model.blocks=1 "
    "model.pool_every=1 search.simulations=8 learner.batch_size=32 selfplay.games=16 "
    "selfplay.workers=2 selfplay.threads=1 selfplay.trainer_plays=false selfplay.max_lead=20 "
    "replay.min_positions=64 replay.share=1 replay.max_positions=1000000 saving.seconds=2 "
    "evaluation.share=0 evaluation.final_games=0"
)


def ip(*arguments: str) -> str:
    return subprocess.run(["ip", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


class Host:
    def __init__(self, name: str, home: Path) -> None:
        self.name, self.home = name, home
        home.mkdir()

    def ip(self, command: str) -> str:
        return ip("-n", self.name, *command.split())

    def start(self, command: list[str], log: str) -> subprocess.Popen[bytes]:
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "OMP_NUM_THREADS": "1",
        }
        with (self.home / log).open("w") as output:
            return subprocess.Popen(
                ["ip", "netns", "exec", self.name, *command],
                cwd=self.home,
                env=environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def said(self, log: str, words: str) -> bool:
        return words in (self.home / log).read_text()

    def processes(self) -> list[int]:
        return [int(pid) for pid in ip("netns", "pids", self.name).split()]


@contextmanager
def host(name: str, folder: Path) -> Iterator[Host]:
    made = Host(f"hexzero-{os.getpid()}-{name}", folder / name)
    ip("netns", "add", made.name)
    try:
        yield made
    except BaseException:
        for log in sorted(made.home.glob("*.log")):
            print(f"--- {name}: {log.name}\n{log.read_text()[-3000:]}", file=sys.stderr)
        raise
    finally:
        for pid in made.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        ip("netns", "delete", made.name)


def connect(hosts: dict[str, Host]) -> None:
    """Each gets its address, and no other."""
    first, second = hosts.values()
    first.ip(f"link add cable type veth peer name cable netns {second.name}")
    for address, each in hosts.items():
        each.ip("link set cable addrgenmode none")
        each.ip(f"address add {address}/24 dev cable")
        each.ip("link set cable up")
        each.ip("link set lo up")


def recipe() -> list[list[str]]:
    """The commands for the head, the other host and the trainer."""
    block = DOC.read_text().split("## A cluster")[1].split("```")[1].replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"^hexzero .*", block, re.M)]


def saved_games(run: Path) -> dict[tuple[int, int], bytes]:
    """The moves of each, by its stream and number."""
    found = {}
    for path in numbered(run / "replay", "shard").values():
        games, start = SHARD.read(path)[1], 0
        columns = (games[key].tolist() for key in ("streams", "numbers", "lengths"))
        for stream, number, length in zip(*columns, strict=True):
            assert (stream, number) not in found, "a game was saved twice"
            found[stream, number] = games["moves"][start : start + length].tobytes()
            start += length
    return found


def wait_for(what: str, condition: Callable[[], object], *alive: subprocess.Popen[bytes]) -> None:
    began = time.monotonic()
    while not condition():
        assert all(process.poll() is None for process in alive), f"a process ended before {what}"
        assert time.monotonic() < began + PATIENCE, f"it was too long before {what}"
        time.sleep(1)
    print(f"{time.monotonic() - began:5.0f} s until {what}", flush=True)


def trial(head: Host, far: Host, lead: list[str], join: list[str], train: list[str]) -> None:
    run = head.home / "run"

    def streams() -> set[int]:
        return {stream for stream, _ in saved_games(run)}

    nodes = [head.start([*lead, *ONE_WORKER], "node.log")]
    wait_for("the head was ready", lambda: head.said("node.log", "Ready"), *nodes)
    shutil.copytree(head.home / ".ray", far.home / ".ray")
    nodes.append(far.start([*join, *ONE_WORKER], "node.log"))
    wait_for("the other host had joined", lambda: far.said("node.log", "Ready"), *nodes)
    trainer = head.start([*train, *SMALL, f"run_dir={run}"], "train.log")
    wait_for("games of both hosts were saved", lambda: len(streams()) == 2, trainer, *nodes)

    before = saved_games(run)
    far.ip("link set cable down")
    wait_for("the cut was noticed", lambda: head.said("train.log", "was lost"), trainer, nodes[0])
    alone = len(saved_games(run)) + 100
    wait_for("100 more games were saved", lambda: len(saved_games(run)) >= alone, trainer, nodes[0])
    wait_for("the other host's node had given up", lambda: nodes[1].poll() is not None, trainer)

    far.ip("link set cable up")
    nodes[1] = far.start([*join, *ONE_WORKER], "node-again.log")
    wait_for("its games were saved again", lambda: len(streams()) == 3, trainer, *nodes)

    far.ip("link set cable down")  # a stop must not wait for a host that has just gone
    trainer.terminate()
    wait_for("the trainer had stopped", lambda: trainer.poll() is not None)
    assert trainer.returncode == 128 + signal.SIGTERM
    far.ip("link set cable up")
    for node in reversed(nodes):
        node.terminate()
    wait_for("no process was left", lambda: not head.processes() and not far.processes())

    after = saved_games(run)
    counters = STATE.read(max(numbered(run / "state", "state").values()))[0]["counters"]
    lost = sum(after.get(name) != moves for name, moves in before.items())
    print(
        f"{len(before):,} games were saved before the cut, and {lost} of them were lost. The run "
        f"ended at step {counters['step']:,} with {len(after):,} saved of {counters['games']:,}."
    )
    assert not lost and len(after) == counters["games"]


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # through the blocks that clean up
    lead, join, train = recipe()
    with ExitStack() as stack:
        # A short name, as Ray keeps sockets there.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        head, far = (stack.enter_context(host(name, folder)) for name in ("a", "b"))
        connect({lead[2]: head, join[2]: far})
        trial(head, far, lead, join, train)


if __name__ == "__main__":
    main()
