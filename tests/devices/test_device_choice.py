"""Machines are imitated by what torch and nvidia-smi would say on them."""

import logging
import os

import pytest
import torch

from hexzero.base.errors import InputError
from hexzero.devices import device, gpus
from hexzero.devices.device import CPU, choose_device, pick_device
from hexzero.recipes.composing import compose
from hexzero.resources.cores import plan_resources

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def imitate(cuda="13.0", driver="580.65.06", capabilities=(), complaint="", mps=False):
        smi = tmp_path / "nvidia-smi"
        smi.write_text(f"#!/bin/sh\necho 'Tesla X, {driver}'" if driver else "#!/bin/sh\nexit 9")
        smi.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

        def init():
            raise RuntimeError(complaint)

        for name, stand_in in {
            "is_available": lambda: bool(capabilities),
            "device_count": lambda: len(capabilities) or int(bool(driver)),
            "get_device_capability": lambda index: capabilities[index],
            "get_device_name": lambda _: "Tesla X",
            "get_arch_list": lambda: CUDA_13,
            "init": init,
        }.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)

    def forget():
        gpus.installed.cache_clear()
        device._warn_once.cache_clear()

    forget()
    yield imitate
    forget()


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"cuda": None}, "built without CUDA, so cannot use Tesla X"),
        ({"driver": "550.54.15"}, "needs driver 580 or newer, but Tesla X has driver 550.54.15"),
        ({"capabilities": [(7, 0)]}, "Tesla X is sm_70, and torch .* has code only for sm_75"),
        ({"driver": "", "complaint": "Error 804: forward compatibility"}, "Error 804"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_never_passed_over_in_silence(machine, setup, cause, caplog):
    machine(**setup)
    for name in ("cuda", "cuda:0"):
        with pytest.raises(InputError, match=f"device={name} was asked for, but .*{cause}"):
            pick_device(name)
    with caplog.at_level(logging.WARNING):
        assert pick_device("cpu") == CPU and not caplog.records
        assert pick_device("auto") == pick_device("auto") == CPU
    assert caplog.messages == [
        f"running on the CPU, as {choose_device('auto').reason}. device=cpu silences this"
    ]


def test_no_warning_when_there_is_no_gpu_or_it_is_hidden(machine, monkeypatch, caplog):
    machine(driver="", complaint="Found no NVIDIA driver on your system.")
    assert pick_device("auto") == CPU and "no GPU" in choose_device("auto").reason
    machine()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert pick_device("auto") == CPU and "CUDA_VISIBLE_DEVICES" in str(choose_device("auto"))
    assert not caplog.records


@pytest.mark.parametrize("capability", [(7, 5), (8, 9), (9, 0), (10, 3), (13, 0)])
def test_a_usable_gpu_is_chosen(machine, capability):
    machine(capabilities=[(6, 1), capability])
    assert str(choose_device("auto")).startswith("cuda:1 (Tesla X), as ")
    with pytest.raises(InputError, match="the last GPU that torch finds is cuda:1"):
        choose_device("cuda:2")


def test_mps_is_taken_only_when_asked_for(machine):
    machine(cuda=None, driver="")
    with pytest.raises(InputError, match="no Metal GPU"):
        pick_device("mps")
    machine(cuda=None, driver="", mps=True)
    assert pick_device("mps").type == "mps" and "device=mps" in choose_device("auto").reason


def test_workers_are_spread_over_the_gpus(machine):
    machine(capabilities=[(9, 0)] * 4)

    def devices(*overrides):
        plan = plan_resources(compose(list(overrides)))
        return [plan.worker_device(slot) for slot in range(plan.workers)], plan.worker_threads

    assert devices("cores=64") == (["cuda:1", "cuda:2", "cuda:3", "cuda:0"], 12)
    assert devices("cores=12") == (["cuda:1", "cuda:2"], 5)
    assert devices("cores=64", "selfplay.workers=6")[0][3:] == ["cuda:0", "cuda:1", "cuda:2"]
    assert devices("cores=64", "device=cuda:2") == (["cuda:2"], 54)
