"""The limits that a container or a scheduler sets through Linux's control groups."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PROCESS = Path("/proc/self")


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, in both versions."""
    with suppress(OSError):
        # Version 2 lists no controllers. A container sees its own group as the mount's root.
        entries = [line.split(":", 2) for line in (PROCESS / "cgroup").read_text().splitlines()]
        own = {name: Path(path) for _, names, path in entries for name in names.split(",")}
        for mount in (PROCESS / "mountinfo").read_text().splitlines():
            _, _, _, root, top, *_ = mount.split()
            kind, *_, options = mount.partition(" - ")[2].split()
            if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
                path = own.get("" if kind == "cgroup2" else controller, Path(root))
                group = path.relative_to(root) if path.is_relative_to(root) else Path()
                yield from (top / folder for folder in (group, *group.parents))


def _limits(controller: str, *choices: list[str]) -> Iterator[list[int]]:
    """The numbers in each of these sets of files. `max` and -1 mean no limit."""
    for group in _groups(controller):
        for files in choices:
            with suppress(OSError, ValueError):
                numbers = [int(n) for file in files for n in (group / file).read_text().split()]
                if min(numbers) > 0:
                    yield numbers


def core_limits() -> list[float]:
    found = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return [quota / period for quota, period in found]


def memory_limits() -> list[int]:
    return [limit for [limit] in _limits("memory", ["memory.max"], ["memory.limit_in_bytes"])]
