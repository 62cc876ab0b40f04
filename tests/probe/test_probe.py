"""The probe must pass what is right, fail what is wrong, and outlive what crashes."""

import importlib.metadata
import json
import sys
import threading
import time
from dataclasses import asdict
from unittest import mock

import own_parts
import pytest
import torch
from cuda_stand_in import Cuda
from gpu_examples import network_for

import hexzero
from hexzero import _core
from hexzero.base.errors import InputError
from hexzero.devices import device, fast_paths, gpus
from hexzero.devices.device import CPU
from hexzero.doctor import report as doctor
from hexzero.kernels import cpu_blocks, torch_ops
from hexzero.probe import checks, running, verdicts
from hexzero.probe.checks import CPU_PATHS, Check, run_checks
from hexzero.probe.comparison import Comparison, stand_in_for
from hexzero.recipes.composing import compose
from hexzero.training.trainer import train

GPU = torch.device("cuda")


def spec_for(game="hex", encoder="tactical", channels=16):
    return stand_in_for(network_for(game, encoder=encoder, channels=channels).spec)


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def as_if_on_a_gpu(monkeypatch):
    """The CPU takes a GPU's steps: padding, and bf16 by autocast."""
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    monkeypatch.setattr("hexzero.inference.lanes.PADDED_ON", {"cpu"})
    with fast_paths.without(["cpu_kernels"]):
        yield


@pytest.mark.parametrize(
    "recipe", [("hex", "tactical", 96), ("quadhex", "plain", 32), ("hexo", "axes", 16)], ids=str
)
def test_this_processors_paths_pass(recipe):
    found = list(run_checks(spec_for(*recipe), CPU, CPU_PATHS))[1:]
    assert [(check.name, check.ok) for check in found] == [(name, True) for name in CPU_PATHS]
    assert not found[0].skipped and found[1].skipped == (_core.kernel_name() == "portable")


def test_paths_that_do_not_apply_are_not_called_checked():
    with fast_paths.without(["simd"]):
        found = list(run_checks(spec_for(channels=12), CPU, [*CPU_PATHS, *checks.GPU_PATHS]))[1:]
    assert len(found) == 9 and all(check.ok and check.skipped for check in found)


def test_a_native_network_that_misses_a_direction_fails(monkeypatch):
    def flatten(blocks, last, right=cpu_blocks.flatten):
        weights, *kinds = right(blocks, last)
        if not weights.requires_grad and not fast_paths.switched_off() & {"fixed_point"}:
            weights[16 * 16 : 2 * 16 * 16] = 0
        return weights, *kinds

    monkeypatch.setattr(cpu_blocks, "flatten", flatten)
    last = list(run_checks(spec_for(), CPU, CPU_PATHS))[-1]
    assert (last.name, last.ok) == ("fixed_point", False) and "wrong by" in last.detail


@pytest.mark.parametrize("recipe", [("hex", "tactical"), ("hexo", "axes")], ids=str)
def test_the_limits_for_bf16_pass_its_rounding_and_fail_faults(recipe, as_if_on_a_gpu, monkeypatch):
    comparison = Comparison(spec_for(*recipe))

    def verdict(target, name, fault):
        with monkeypatch.context() as patch:
            patch.setattr(target, name, fault)
            return checks._try("bf16", comparison, CPU).ok

    assert checks._try("bf16", comparison, CPU).ok
    with fast_paths.without(["triton"]):
        assert comparison.errors(CPU).search > checks.BF16_LIMITS.search / 30
    gather = torch_ops._gather
    assert not verdict(torch_ops, "_gather", lambda x, taps: gather(x, taps * (taps % 16 > 0)))
    assert not verdict(torch_ops, "_gather", lambda x, taps: gather(x, taps) * torch.nan)
    assert not verdict(torch_ops, "add_per_graph", lambda x, rows, batch: x + 0 * rows.sum())
    if recipe[1] != "axes":  # whose opposite directions share their weights
        assert not verdict(torch_ops, "adjoint", lambda weight: weight.mT)


def test_graphs_that_miss_new_weights_fail(monkeypatch):
    comparison = Comparison(spec_for())
    (cuda := Cuda()).install(monkeypatch)
    with fast_paths.without(["cpu_kernels"]):
        assert comparison.errors(CPU).search < 1e-5 and cuda.captures == 2
        monkeypatch.setattr(torch, "_foreach_copy_", lambda *_: None)
        assert not comparison.errors(CPU).within(checks.BF16_LIMITS)


OWN = pytest.mark.parametrize(
    "model", [own_parts.BLOCK, own_parts.NETWORK], ids=["block", "network"]
)


@OWN
def test_a_users_parts_pass_where_they_are_right(model, monkeypatch):
    spec = stand_in_for(network_for(**model).spec)
    found = {check.name: check for check in run_checks(spec, CPU, CPU_PATHS)}
    assert all(check.ok for check in found.values()), found
    assert found["int8"].skipped and not found["fixed_point"].skipped
    (cuda := Cuda()).install(monkeypatch)
    # CUDA's autocast widens this. The CPU's does not, and sums its gradients in bf16.
    norm = torch.nn.functional.layer_norm
    monkeypatch.setattr(
        torch.nn.functional, "layer_norm", lambda x, *a, **k: norm(x.float(), *a, **k)
    )
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    with fast_paths.without(["cpu_kernels", "triton"]):
        on_gpu = list(run_checks(spec, CPU, ["bf16", "cuda_graphs"]))
    assert all(check.ok and not check.skipped for check in on_gpu) and cuda.replays, on_gpu


FRAGILE = """
from own_parts import Signed
from hexzero.kernels import cpu_ops

class Fragile(Signed):
    def forward(self, x, batch):
        return super().forward(x, batch) + {fault} * cpu_ops.in_fixed_point() * x.flip(1)
"""


def test_the_child_tries_a_users_block_and_the_verdict_goes_with_its_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (source := tmp_path / "fragile.py").write_text(FRAGILE.format(fault=1))
    spec = network_for(**own_parts.BLOCK).spec
    model = spec.model.model_copy(update={"block": {"_target_": "fragile.Fragile"}})
    spec = stand_in_for(spec.model_copy(update={"model": model}))
    with pytest.raises(InputError, match="--import fragile"):
        running.probe(spec, CPU, [])
    monkeypatch.setitem(sys.modules, "fragile", importlib.import_module("fragile"))
    monkeypatch.setattr(running, "check_names", lambda _: ["cpu_kernels", "fixed_point"])
    assert [check.ok for check in running.probe(spec, CPU, [])] == [True, False]
    assert list(verdicts.recall(verdicts.place_of(spec, CPU, []))) == ["fixed_point"]
    source.write_text(FRAGILE.format(fault=0.0))
    assert verdicts.recall(verdicts.place_of(spec, CPU, [])) is None


@pytest.mark.parametrize("module", ["__main__", "own_parts"])
def test_a_block_that_no_child_can_import_is_tried_here(children, monkeypatch, module):
    exec(FRAGILE.format(fault=1), made := {})
    monkeypatch.setattr(f"{module}.Fragile", made["Fragile"], raising=False)
    children.failing, ask = {"simd": "dies"}, children
    monkeypatch.setattr(
        running,
        "_ask_child",
        lambda spec, *rest: ([], "") if spec.user_modules() else ask(spec, *rest),
    )
    spec = network_for(**own_parts.BLOCK | {"block": {"_target_": f"{module}.Fragile"}}).spec
    with torch.no_grad():
        assert running.paths_to_avoid(spec, CPU, frozenset()) == {"simd", "fixed_point"}


def test_a_path_that_hands_over_to_its_fallback_has_failed(as_if_on_a_gpu, monkeypatch):
    monkeypatch.setitem(sys.modules, "hexzero.kernels.triton_ops", None)
    monkeypatch.delattr("hexzero.kernels.triton_ops", raising=False)
    last = list(run_checks(spec_for(), CPU, ["bf16", "triton", "cuda_graphs"]))[-1]
    assert (last.name, last.ok) == ("triton", False) and "ModuleNotFoundError" in last.detail


CRASH_IN_FIXED_POINT = """
import os, signal, sys
sys.path[:] = sys.argv[1:]
from hexzero.kernels import cpu_blocks
from hexzero.probe.checks import serve
cpu_blocks.BlockPass = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
serve()
"""


def test_training_goes_on_without_a_path_that_crashes(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(running, "PROGRAM", CRASH_IN_FIXED_POINT)
    monkeypatch.setattr(
        "hexzero.kernels.cpu_blocks.BlockPass", None
    )  # so the run must not take it either
    settings = ["probe=true", "without=[simd]", "max_steps=2", f"run_dir={tmp_path / 'run'}"]
    seen = set()
    status = train(compose([*tiny, *settings]), lambda _: seen.add(fast_paths.switched_off()))
    assert status.counters.step == 2 and seen == {frozenset({"simd", "fixed_point"})}
    assert "going on without fixed_point, which failed: it ended its process (Killed" in caplog.text
    assert not fast_paths.switched_off()


@pytest.fixture
def children(monkeypatch):
    """Children that pass every check, but for those in `failing`."""

    def ask(spec, where, names, off):
        ask.calls.append(off)
        finished = [Check(checks.REFERENCE, True, "")]
        for name in names:
            if ask.failing.get(name) == "dies":
                break
            finished.append(Check(name, name not in ask.failing, ask.failing.get(name, "")))
            if name in ask.failing:
                break
        return finished * (checks.REFERENCE not in ask.failing), "it died"

    ask.calls, ask.failing = [], {}
    monkeypatch.delenv("HEXZERO_PROBE", raising=False)
    monkeypatch.setattr(running, "_avoided", {})
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Tesla X")
    monkeypatch.setattr(running, "_ask_child", ask)
    return ask


def paths_off(config, where=CPU):
    with running.checked_paths(config, where):
        return fast_paths.switched_off()


def test_training_trusts_only_a_remembered_pass_on_a_cpu(children):
    config, wider = compose([]), compose(["model.channels=160"])
    for settings, where, calls in [(config, CPU, 1), (config, CPU, 1), (wider, CPU, 2)]:
        assert not paths_off(settings, where) and len(children.calls) == calls
    assert not paths_off(config, GPU) and not paths_off(config, GPU) and len(children.calls) == 4


def test_each_failure_on_a_gpu_gets_a_new_child(children, caplog):
    children.failing = {"simd": "wrong", "triton": "dies"}
    assert paths_off(compose([]), GPU) == {"simd", "triton"}
    assert children.calls == [set(), {"simd"}, {"simd", "triton"}] and len(caplog.messages) == 2
    children.failing = {checks.PLAIN: "no kernel image"}
    with pytest.raises(InputError, match="cuda cannot run the network: no kernel image"):
        paths_off(compose([]), GPU)
    children.failing = {checks.REFERENCE: "dies"}
    assert not paths_off(compose([])) and "unchecked" in caplog.messages[-1]


def bits_at_start_up(**options):
    """The arithmetic that a player's search really uses, in a process that has made none."""
    running._avoided.clear()
    with mock.patch("hexzero.inference.export.PackedNetwork", wraps=_core.PackedNetwork) as packing:
        player = hexzero.load_player("pretrained", "hex", 2, device="cpu", **options)
        player.choose(hexzero.new_game(size=4))
    assert not fast_paths.switched_off()
    return packing.call_args.args[-1]


def test_players_use_the_remembered_verdict(children, caplog):
    children.failing = {"int8": "wrong"}
    assert [bits_at_start_up() for _ in range(2)] == [16, 16]
    hexzero.load_player("pretrained", "hex", device="cpu")
    assert len(children.calls) == 1
    assert caplog.messages == ["going on without int8, which failed: wrong"] * 2
    assert bits_at_start_up(without=["fixed_point"]) == 32
    with pytest.raises(InputError, match=r"no such fast path: 'int9'\. Choose from cpu_kernels"):
        hexzero.load_player("pretrained", without=["int9"])


@pytest.mark.parametrize("change", ["processor", "torch", "code", "a day"])
def test_a_verdict_does_not_outlast_its_machine(children, monkeypatch, change):
    children.failing = {"int8": "wrong"}
    bits_at_start_up()
    children.failing, tomorrow = {}, time.time() + verdicts.FAILURE_SECONDS + 1
    monkeypatch.setattr(
        *{
            "processor": (verdicts, "device_name", lambda _: "another"),
            "torch": (torch, "__version__", "9.9"),
            "code": (_core, "__file__", __file__),
            "a day": (time, "time", lambda: tomorrow),
        }[change]
    )
    assert [bits_at_start_up() for _ in range(2)] == [8, 8]
    assert len(children.calls) == 2


def test_a_gpus_verdict_goes_with_its_driver(children, monkeypatch):
    children.failing = {"triton": "wrong"}
    for driver, asked in [("580.1", 2), ("580.1", 2), ("590.2", 4)]:
        running._avoided.clear()
        monkeypatch.setattr(gpus, "installed", lambda driver=driver: [("Tesla X", driver)])
        assert running.paths_to_avoid(spec_for(), GPU, frozenset()) == {"triton"}
        assert len(children.calls) == asked


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"[]", b'{"int9": ""}', "unwritable"])
def test_a_damaged_or_unwritable_cache_is_harmless(children, monkeypatch, tmp_path, damage):
    bits_at_start_up()
    [note] = (tmp_path / "cache" / "hexzero" / "probes").iterdir()
    if damage == "unwritable":
        monkeypatch.setenv("XDG_CACHE_HOME", str(note))
    else:
        note.write_bytes(damage)
    children.failing = {"int8": "wrong"}
    assert bits_at_start_up() == 16


def test_a_runs_players_share_its_choice(children):
    with running.checked_paths(compose(["probe=false"]), CPU):
        assert bits_at_start_up() == 8 and not children.calls


def test_blocks_on_two_threads_may_end_in_any_order():
    kernels, entered, leave = _core.kernel_name(), threading.Event(), threading.Event()

    def search():
        with fast_paths.without(["simd"]):
            entered.set()
            leave.wait()

    with fast_paths.without(["simd", "int8"]):
        (other := threading.Thread(target=search)).start()
        entered.wait()
    meanwhile = fast_paths.switched_off(), _core.kernel_name()
    leave.set()
    other.join()
    assert meanwhile == ({"simd"}, "portable")
    assert not fast_paths.switched_off() and _core.kernel_name() == kernels


def test_a_child_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(running, "PATIENCE", 0.2)
    monkeypatch.setattr(running, "PROGRAM", "import time; time.sleep(100)")
    assert running._ask_child() == ([], "it hung for 0.2 s")


def test_doctor_reports_on_a_sound_machine(cli):
    status, out = cli("doctor", "--json", "device=cpu")
    report = json.loads(out)
    assert status == 0 and report["ok"] is True and report["device"] == "cpu"
    names = [check["name"] for check in report["checks"]]
    assert names == ["versions", "device", "memory", *CPU_PATHS]
    assert str(torch.__version__).partition("+")[0] in report["checks"][0]["detail"]


def test_doctor_names_what_is_wrong(cli, children, monkeypatch):
    status, out = cli("doctor", "device=cuda:99", "--json")
    assert "device=cuda:99 was asked for" in status
    assert json.loads(out)["ok"] is False and json.loads(out)["device"] is None
    children.failing = {"simd": "dies"}
    status, out = cli("doctor", "device=cpu", "replay.max_positions=1000000000000")
    assert "lower replay.max_positions; simd: it died" in status
    assert [line.split()[0] for line in out.splitlines() if "FAILED" in line] == ["memory", "simd"]
    asked = ["torch>=99", "numpy>=1", "absent>=1; extra == 'dev'"]
    monkeypatch.setattr(importlib.metadata, "requires", lambda _: asked)
    versions = asdict(doctor._versions())
    assert not versions["ok"] and versions["detail"].count("is needed") == 1
