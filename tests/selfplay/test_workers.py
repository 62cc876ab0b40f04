"""Workers in other processes, and on a real two-node Ray cluster on loopback."""

import errno
import signal
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace
from unittest import mock

import numpy as np
import psutil
import pytest
from scheduler import Send

import hexzero
from hexzero.base.errors import InputError, RunError
from hexzero.recipes.composing import compose
from hexzero.runs.replay import SHARD
from hexzero.selfplay.fleet import Fleet, WorkerLost
from hexzero.selfplay.worker import Harvest, Order
from hexzero.training.curves import read_curves
from hexzero.training.trainer import train


class Fake:
    """Returns ten positions an order, and dies after `life` orders."""

    def __init__(self, stream, life):
        self.stream, self.life, self.weights_seen = stream, life, []

    def wait_until_ready(self):
        pass

    def kill(self):
        pass

    def play(self, order):
        if len(self.weights_seen) >= self.life:
            raise WorkerLost("gone")
        self.weights_seen.append(order.weights is not None)
        return Harvest(self.stream, order.step, {"policy_sizes": np.ones(10)}, 1)


def test_workers_wait_for_the_learner_and_are_replaced_on_new_streams():
    order, made = Order(0, {}, [{}], 0), []
    fleet = Fleet([lambda stream: made.append(Fake(stream, 3)) or made[-1]], order, 7)
    fleet.publish(order, allowance=45)
    harvests = []
    while len(harvests) < 5:
        harvests += fleet.receive(timeout=10)
    assert fleet.receive(timeout=0.2) == []
    fleet.close()
    assert [harvest.stream for _, harvest in harvests] == [7, 7, 7, 8, 8] and fleet.replaced == 1
    assert [fake.weights_seen for fake in made] == [[True, False, False], [True, False]]
    assert not any(thread.name.endswith("(_tend)") for thread in threading.enumerate())


def test_a_worker_that_always_dies_ends_the_run():
    order = Order(0, {}, [{}], 0)
    fleet = Fleet([lambda stream: Fake(stream, 0)], order, 0)
    fleet.publish(order, allowance=1)
    with pytest.raises(RunError, match="keeps dying"):
        fleet.receive(timeout=10)


def streams_of(run):
    games = [SHARD.read(path)[1] for path in (run / "replay").iterdir()]
    names = [name for g in games for name in zip(g["streams"].tolist(), g["numbers"], strict=True)]
    assert len(set(names)) == len(names)
    return {stream for stream, _ in names}


def test_a_killed_process_is_replaced(tiny, tmp_path):
    before, killed = set(psutil.Process().children()), []

    def kill_once(status):
        if status.counters.step == 1 and not killed:
            killed.extend(set(psutil.Process().children()) - before)
            killed[0].kill()
        if killed and status.counters.step > 1 and status.counters.games > killed_games[0]:
            status.signal = 15
        killed_games[0] = status.counters.games

    killed_games = [0]
    remote = ["selfplay.workers=1", "selfplay.trainer_plays=false", "selfplay.max_lead=1"]
    train(compose([*tiny, *remote, f"run_dir={tmp_path}"]), kill_once)
    assert streams_of(tmp_path) == {0, 1} and set(psutil.Process().children()) <= before
    assert read_curves(tmp_path)["workers/replaced"][-1][1] == 1


def test_games_from_weights_that_are_too_old_are_dropped(tiny, tmp_path):
    def stop_at_a_drop(status):
        status.signal = 15 if status.counters.stale_games else None

    remote = [
        "selfplay.workers=1",
        "selfplay.trainer_plays=false",
        "selfplay.max_staleness=1",
        "selfplay.max_lead=100000",
    ]
    assert (
        train(compose([*tiny, *remote, f"run_dir={tmp_path}"]), stop_at_a_drop).counters.stale_games
        > 0
    )


def test_gpus_are_shared_out_whole():
    from hexzero.selfplay.ray_cluster import gpu_share

    assert [gpu_share(*case) for case in [(0, 4), (4, 2), (2, 4), (2, 5)]] == [0, 1, 0.5, 0.333]


def test_the_default_path_needs_no_ray(tiny, tmp_path):
    code = "import sys; sys.modules['ray'] = None; from hexzero.cli.main import main; main()"
    command = [sys.executable, "-P", "-c", code, "train", *tiny, "max_steps=1"]
    failed = subprocess.run(
        [*command, "selfplay=ray"], capture_output=True, text=True, cwd=tmp_path
    )
    assert "needs Ray" in failed.stderr and "Traceback" not in failed.stderr
    subprocess.run(command, check=True, cwd=tmp_path)


def test_a_private_ray_listens_on_loopback_only_and_outlasts_a_jobs_signal(tiny, tmp_path):
    seen = {}

    def look(status):
        if status.counters.step == 1:
            for child in psutil.Process().children(recursive=True):
                listening = [c.laddr.ip for c in child.net_connections() if c.status == "LISTEN"]
                seen[" ".join(child.cmdline())] = listening

    remote = ["selfplay=ray", "selfplay.trainer_plays=false", f"run_dir={tmp_path}"]
    send = Send(signal.SIGUSR1, everyone=True)
    run = train(compose([*tiny, *remote]), look, callbacks=[send])
    assert not send.killed  # Ray ends a trainer whose node has died
    assert run.signal == signal.SIGUSR1 and hexzero.load_checkpoint(run).training["step"] == 3
    addresses = {address for listening in seen.values() for address in listening}
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any("dashboard.py" in command for command in seen)


def test_training_on_two_nodes_learns_and_survives_losing_one(tmp_path):
    from ray.cluster_utils import Cluster

    from hexzero.selfplay.ray_cluster import private_ray

    with private_ray():
        node = {"num_cpus": 2, "object_store_memory": 80 << 20}
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            others, lost_at = [cluster.add_node(**node)], []

            def lose_a_node(status):
                both = {f"workers/evaluations_per_s/{slot}" for slot in (0, 1)} <= set(
                    status.latest
                )
                if both and others and status.counters.step > 100:
                    cluster.remove_node(others.pop(), allow_graceful=False)
                    lost_at.append(time.monotonic())
                if status.latest.get("workers/replaced") and status.counters.step > 400:
                    status.signal = 15 if max(streams_of(tmp_path)) >= 2 else None

            settings = [
                "game.size=5",
                "model.channels=16",
                "model.blocks=2",
                "device=cpu",
                "saving.seconds=2",
            ]
            remote = [
                "selfplay=ray",
                "selfplay.workers=2",
                "selfplay.trainer_plays=false",
                "selfplay.max_lead=20",
            ]
            config = compose(
                [
                    *settings,
                    *remote,
                    "evaluation.share=0",
                    f"selfplay.address='{cluster.address}'",
                    f"run_dir={tmp_path}",
                ]
            )
            assert train(config, lose_a_node).signal == 15
        finally:
            cluster.shutdown()
    assert lost_at and "workers/staleness" in read_curves(tmp_path)
    player = hexzero.load_player(tmp_path, simulations=0)
    assert hexzero.play_match(player, hexzero.load_player("heuristic"), player.start).score > 0.5


def test_a_gpus_index_is_refused_with_ray(cli, tiny, tmp_path):
    start = "train", *tiny, "selfplay=ray", "device=cuda:1", "max_steps=0", f"run_dir={tmp_path}"
    assert "CUDA_VISIBLE_DEVICES=1" in cli(*start)[0] and not [*tmp_path.iterdir()]
    assert "CUDA_VISIBLE_DEVICES=1" not in str(cli(*start, "selfplay.gpus_per_worker=0")[0])


def test_a_node_starts_only_once_every_address_is_named(cli, monkeypatch):
    def interface(*addresses):
        families = (socket.AF_INET6 if ":" in text else socket.AF_INET for text in addresses)
        return [
            SimpleNamespace(family=f, address=a) for f, a in zip(families, addresses, strict=True)
        ]

    def started(*arguments):
        raise InputError(f"started {arguments}")

    taken = OSError(errno.EADDRINUSE, "Address already in use")
    interfaces = {
        "lo": interface("127.0.0.1", "::1"),
        "eth0": interface("192.0.2.1", "fe80::1%eth0"),
        "docker0": interface("198.51.100.1"),
    }
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: interfaces)
    monkeypatch.setattr("hexzero.selfplay.ray_node._node", started)
    monkeypatch.setattr(socket, "create_server", mock.Mock(side_effect=[mock.Mock(), taken]))
    assert cli("node", "192.0.2.1")[0].endswith("after 192.0.2.1: fe80::1 198.51.100.1")
    for other in "192.0.2.2", "127.0.0.1", "0.0.0.0", "head":
        assert "not among this machine's" in cli("node", other)[0]
    everything = "192.0.2.1", "fe80::1", "198.51.100.1"
    assert "started ('192.0.2.1', 6379, None, 3)" in cli("node", *everything, "--cores", 3)[0]
    assert "cannot take port 6379" in cli("node", *everything)[0]


def test_a_head_that_does_not_answer_is_reported_at_once(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray would try for minutes"))
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"selfplay.address=127.0.0.1:{silent.getsockname()[1]}"
        status, _ = cli("train", *tiny, "selfplay=ray", address, f"run_dir={tmp_path}")
    assert "no Ray head answers at 127.0.0.1:" in status
