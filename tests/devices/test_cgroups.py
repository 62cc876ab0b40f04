"""Containers and schedulers are imitated by the files that Linux would show in them."""

import os

import pytest

from hexzero.devices import cgroups
from hexzero.devices.device import available_cores
from hexzero.resources.memory import host_memory

V1 = "cgroup cgroup rw,cpu,cpuacct", "cgroup cgroup rw,cpuset", "cgroup cgroup rw,memory"
V2 = ("cgroup2 cgroup2 rw,nsdelegate",)
NO_MEMORY_LIMIT = 9223372036854771712


def v1(quota, memory):
    return {"cpu.cfs_quota_us": quota, "cpu.cfs_period_us": 50000, "memory.limit_in_bytes": memory}


def v2(quota, memory):
    return {"cpu.max": f"{quota} 50000", "memory.max": memory}


@pytest.mark.parametrize(
    ("mounts", "root", "own", "groups"),
    [
        (V1, "/docker/a", "/docker/a", {"": v1(150000, 1 << 28)}),
        (V1, "/docker/a", "/docker/a/b", {"": v1(400000, 1 << 29), "b": v1(150000, 1 << 28)}),
        (V1, "/", "/job/step", {"job": v1(150000, 1 << 28), "job/step": v1(-1, NO_MEMORY_LIMIT)}),
        (V2, "/", "/", {"": v2(150000, 1 << 28)}),
        (V2, "/", "/job/step", {"job": v2(150000, "max"), "job/step": v2("max", 1 << 28)}),
        (V2, "/", "/job", {"job": v2(160000, 1 << 28), "other": v2(50000, 1 << 20)}),
    ],
    ids=["docker", "within docker", "slurm", "docker v2", "slurm v2", "a neighbour"],
)
def test_the_tightest_limit_above_the_process_holds(
    monkeypatch, tmp_path, mounts, root, own, groups
):
    monkeypatch.setattr(cgroups, "PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    assert available_cores() == 64 and host_memory() > 1 << 28
    entries = f"3:cpuset:/\n2:cpu,cpuacct:{own}\n1:memory:{own}" if mounts == V1 else f"0::{own}"
    (tmp_path / "cgroup").write_text(entries + "\n")
    listed = ["22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw"]
    for number, mount in enumerate(mounts):
        listed.append(f"30 22 0:26 {root} {tmp_path / str(number)} rw shared:9 - {mount}")
        for group, files in groups.items():
            (folder := tmp_path / str(number) / group).mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                if mounts == V2 or name.partition(".")[0] in mount.split(","):
                    (folder / name).write_text(f"{content}\n")
    (tmp_path / "mountinfo").write_text("\n".join(listed) + "\n")
    assert (available_cores(), host_memory()) == (3, 1 << 28)
