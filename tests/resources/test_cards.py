"""What a run needs of each card: enough memory, and room for its processes."""

import json
import os
import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from allocator_stand_in import Allocator
from gpu_examples import network_for

import hexzero
from hexzero.base.errors import InputError
from hexzero.bench.stages import default_network, quick_replay
from hexzero.devices import device, fast_paths, gpus
from hexzero.devices.device import CPU
from hexzero.doctor import report as doctor
from hexzero.learning.learner import Learner
from hexzero.probe import running
from hexzero.probe.checks import GPU_PATHS, Check
from hexzero.recipes.composing import compose
from hexzero.resources import memory
from hexzero.resources.cards import check_sharing
from hexzero.resources.cores import plan_resources

NVIDIA_SMI = """#!/bin/sh
case "$1" in
{cases}
esac
"""


@pytest.fixture
def cards(monkeypatch, tmp_path):
    """Imitates cards of so many GB. nvidia-smi lists them in the other order, as it may."""

    def imitate(*sizes, exclusive=(), capability=(8, 6), used=0):
        fields = {
            "compute_mode": lambda i: "Exclusive_Process" if i in exclusive else "Default",
            "memory.free": lambda i: (sizes[i] - used) * 1024,
        }
        cases = [
            f"*=uuid,{name}) "
            + "".join(f"echo 'GPU-5e1f-{i}, {value(i)}'; " for i in reversed(range(len(sizes))))
            + ";;"
            for name, value in fields.items()
        ]
        (smi := tmp_path / "nvidia-smi").write_text(NVIDIA_SMI.format(cases="\n".join(cases)))
        smi.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(tmp_path))
        for name, stand_in in {
            "is_available": lambda: True,
            "device_count": lambda: len(sizes),
            "current_device": lambda: 0,
            "get_device_capability": lambda _: capability,
            "get_device_name": lambda _: "Tesla X",
            "get_arch_list": lambda: ["sm_75", "sm_80"],
            "get_device_properties": lambda i: SimpleNamespace(
                total_memory=sizes[i] << 30, uuid=f"5e1f-{i}"
            ),
        }.items():
            monkeypatch.setattr(torch.cuda, name, stand_in)
        monkeypatch.setattr(memory, "host_memory", lambda: 1 << 40)
        monkeypatch.setattr(doctor, "probe", lambda *_: [])

    yield imitate
    gpus.installed.cache_clear()


def planned(*overrides):
    config = compose(["cores=32", *overrides])
    return config, plan_resources(config)


def test_the_estimate_has_the_graphs_of_a_trained_hexo_player():
    player = hexzero.load_player("pretrained", "hexo", 0, device="cpu")
    rng, sizes = random.Random(0), []
    for _ in range(3):
        state = hexzero.new_game("hexo", max_moves=150)
        while not state.is_terminal:
            graph = state.encode("axes")
            sizes.append(len(graph["x"]))
            opening = len(state.stones()) < 10
            state.play(rng.choice(graph["moves"]) if opening else player.choose(state))
    nodes, _ = memory.graph_size(compose(["game=hexo", "game.max_moves=150", "curriculum=[]"]))
    assert 265 < np.mean(sizes) < nodes
    assert 724 < memory.graph_size(compose(["experiment=hexo_gpu"]))[0] < 1.5 * 724


def test_the_estimate_is_for_the_largest_board_of_the_run():
    larger = "curriculum=[{until_step:5,games:[{size:19}]}]"
    assert memory.graph_size(compose(["game.size=5", larger]))[0] >= 19 * 19


@pytest.mark.parametrize("path", ["fused", "bf16", "float32"])
def test_the_estimate_holds_a_traced_step(path, monkeypatch):
    if path == "fused":
        triton_ops = pytest.importorskip("hexzero.kernels.triton_ops", exc_type=ImportError)
        monkeypatch.setattr(triton_ops, "_launch", lambda *_, **__: None)
    monkeypatch.setattr(device, "has_bf16", lambda _: path != "float32")
    small = ["game.size=9", "model.channels=32", "model.blocks=4"]
    config, allocator = compose([*small, "learner.batch_size=16"]), Allocator(scale=1024)
    learner = Learner(default_network(config), config.learner, CPU, 0)
    learner.pads = True
    samples = learner._draw(quick_replay(config), 0)
    with fast_paths.without(["cpu_kernels", *["triton"] * (path != "fused")]):
        with allocator:
            learner._backward(samples, 1)
        estimate = 1024 * memory.batch_bytes(config, CPU, len(samples.batch.x) / 16)
    assert allocator.peak < estimate < 1.4 * allocator.peak
    assert allocator.reserved < memory.GPU_SLACK * estimate / 1.125  # less the most padding


def test_cards_do_not_pool_their_memory(cards):
    cards(4, 4, 4, 4)
    with pytest.raises(InputError, match=r"cuda:0 has 4\.3 GB.*lower learner\.batch_size"):
        memory.check_memory(*planned("experiment=hexo_gpu"))
    cards(24, 1)
    with pytest.raises(InputError, match=r"cuda:1 has 1\.1 GB"):
        memory.check_memory(*planned("experiment=hex_gpu", "selfplay.workers=4"))
    cards(8, 2)
    assert list(memory.check_memory(*planned("experiment=hexo_gpu"))) == [None, 0, 1]


def test_a_card_without_the_fused_kernels_needs_more(cards):
    def needed(*overrides):
        return memory.check_memory(*planned("experiment=hex_gpu", *overrides))[0]

    cards(16)
    fused, plain = needed(), needed("without=[bf16]")
    cards(16, capability=(7, 5))
    assert fused < needed() < needed("without=[fp16]") == plain


def test_doctor_goes_by_each_cards_free_memory(cards, cli):
    cards(24, 12)
    assert cli("doctor", "experiment=hex_gpu", "cores=32")[0] == 0
    cards(24, 12, used=12)
    assert "of cuda:1's free 0.0 GB" in cli("doctor", "experiment=hex_gpu", "cores=32")[0]


def test_doctor_and_train_refuse_two_processes_on_an_exclusive_card(cards, cli, tmp_path):
    cards(24, exclusive=[0])
    settings = "experiment=hex_gpu", "cores=8", f"run_dir={tmp_path / 'run'}"
    for command in ("doctor", "train"):
        assert "exclusive-process mode" in (message := cli(command, *settings)[0])
        assert "Use selfplay.workers=0" in message
    assert not (tmp_path / "run").exists()
    assert json.loads(cli("doctor", "--json", *settings, "selfplay.workers=0")[1])["ok"]
    (tmp_path / "control").touch()  # the Multi-Process Service is running
    assert cli("doctor", *settings)[0] == 0


def test_exclusive_cards_take_a_process_each(cards):
    cards(24, 24, 24, exclusive=[0, 1, 2])
    with pytest.raises(InputError, match=r"cuda:0 .* Use selfplay\.workers=2,"):
        check_sharing(*planned("selfplay.workers=3"))
    check_sharing(*planned("selfplay.workers=2"))
    with pytest.raises(InputError, match=r"Use selfplay=local selfplay\.workers=0"):
        check_sharing(*planned("selfplay=ray"))
    cards(24, 24, exclusive=[1])
    check_sharing(*planned("device=cuda:0"))
    with pytest.raises(InputError, match="cuda:1 is in exclusive-process mode"):
        check_sharing(*planned("device=cuda:1"))


def test_a_process_that_holds_an_exclusive_card_does_without_what_it_cannot_check(
    cards, monkeypatch, tmp_path
):
    cards(24, exclusive=[0])
    probed = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: 1 << 21)
    monkeypatch.setattr(
        running, "probe", lambda _, where, __: probed.append(where) or [Check("int8", True, "")]
    )
    assert running._failures(network_for().spec, torch.device("cuda"), []).keys() == {*GPU_PATHS}
    assert probed == [CPU]
