"""Whether the installed torch can use this machine's NVIDIA GPUs, and if not, why."""

import os
import re
import subprocess
import warnings
from functools import cache
from pathlib import Path

import torch

ADVICE = "see https://pytorch.org/get-started/locally for a build that fits"
# The first driver that runs each major version of CUDA.
FIRST_DRIVER = {12: 525, 13: 580}


def _query(*fields: str) -> list[list[str]]:
    """A row for each GPU that the driver has, whichever torch is installed."""
    query = ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [line.rsplit(", ", len(fields) - 1) for line in listing.stdout.splitlines()]
    return [row for row in rows if len(row) == len(fields)]


@cache
def installed() -> list[tuple[str, str]]:
    """Each GPU's name and driver version."""
    rows = _query("name", "driver_version")
    return [(name, driver) for name, driver in rows if re.fullmatch(r"\d[\d.]*", driver)]


def _field(index: int, name: str) -> str:
    """Empty if unknown. Unlike torch's own questions, this does not occupy the GPU."""
    uuid = str(torch.cuda.get_device_properties(index).uuid)  # nvidia-smi numbers them otherwise
    return next((value for own, value in _query("uuid", name) if own.endswith(uuid)), "")


def is_exclusive(index: int) -> bool:
    """Whether only one process can use it. NVIDIA's Multi-Process Service is one, for many."""
    service = Path(os.environ.get("CUDA_MPS_PIPE_DIRECTORY", "/tmp/nvidia-mps"), "control")
    return _field(index, "compute_mode") == "Exclusive_Process" and not os.access(service, os.F_OK)


def free_bytes(index: int) -> int:
    free = _field(index, "memory.free")
    return int(free) << 20 if free.isdecimal() else torch.cuda.mem_get_info(index)[0]


def busy_percent(index: int) -> int | None:
    return int(busy) if (busy := _field(index, "utilization.gpu")).isdecimal() else None


def _runs_on(code: str, capability: tuple[int, int]) -> bool:
    """Machine code (sm_86) runs within its major version, and PTX (compute_90) on any later."""
    kind, number = re.findall(r"(sm|compute)_(\d+)", code)[0]
    built = divmod(int(number), 10)
    return built <= capability and (kind == "compute" or built[0] == capability[0])


def architecture_problem(index: int) -> str | None:
    """torch lists a GPU that it has no code for, and then fails at the first kernel."""
    if torch.version.hip:
        return None
    with warnings.catch_warnings(action="ignore"):  # torch's own account of the same
        capability, built = torch.cuda.get_device_capability(index), torch.cuda.get_arch_list()
    if not built or any(_runs_on(code, capability) for code in built):
        return None
    return (
        f"{torch.cuda.get_device_name(index)} is sm_{capability[0]}{capability[1]}, and torch "
        f"{torch.__version__} has code only for {', '.join(built)}: {ADVICE}"
    )


def why_unavailable() -> tuple[str, bool]:
    """Why torch finds no GPU, and whether that leaves one idle which the user has not hidden."""
    build = f"torch {torch.__version__}"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is not None and visible.strip() in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides every GPU", False
    if not (torch.version.cuda or torch.version.hip):
        if not installed():
            return f"{build} was built without CUDA, and no NVIDIA GPU was found", False
        return f"{build} was built without CUDA, so cannot use {installed()[0][0]}: {ADVICE}", True
    name, driver = installed()[0] if installed() else ("the GPU", "")
    needed = FIRST_DRIVER.get(int((torch.version.cuda or "0").split(".")[0]), 0)
    if driver and int(driver.split(".")[0]) < needed:
        return (
            f"{build} is for CUDA {torch.version.cuda} and needs driver {needed} or newer, but "
            f"{name} has driver {driver}: update the driver, or {ADVICE}"
        ), True
    try:
        torch.cuda.init()
        complaint = "it lists no device"
    except RuntimeError as error:
        complaint = str(error).strip().splitlines()[0]
    # nvidia-smi fails too when the driver was updated and the machine not yet restarted.
    if not driver and re.search("no NVIDIA driver|No (CUDA|HIP) GPUs", complaint):
        return "no GPU with a driver was found", False
    return f"{build} cannot start CUDA on {name}: {complaint}", True
