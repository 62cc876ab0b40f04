"""A GPU's code on tensors without data, where any that was left on the host stands out."""

import inspect

import pytest
import torch
from gpu_examples import lane_for, network_for, some_states
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from hexzero.bench.stages import quick_replay
from hexzero.devices import device, fast_paths
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.driving import evaluate_in
from hexzero.learning.learner import Learner
from hexzero.recipes.composing import compose

META, aten = torch.device("meta"), torch.ops.aten


class StrictDevice(TorchDispatchMode):
    """Holds `meta` to CUDA's rule, that only copies and single numbers cross. It reads as ones."""

    reads = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
        on_device = any(tensor.is_meta for tensor in tensors)
        if on_device and operation is aten._local_scalar_dense.default:
            self.reads += 1
            return 1.0
        if on_device and operation is aten._to_copy.default and kwargs.get("device") == device.CPU:
            self.reads += 1
            return torch.ones(args[0].shape, dtype=args[0].dtype)
        if operation is aten.copy_.default:
            return (
                args[0] if args[0].is_meta else args[0].fill_(1) if on_device else operation(*args)
            )
        assert not on_device or all(t.is_meta or not t.ndim for t in tensors), operation
        return operation(*args, **kwargs)


def test_the_rule_catches_a_tensor_left_behind():
    with StrictDevice(), pytest.raises(AssertionError, match="index_select"):
        torch.ones(3, device=META).index_select(0, torch.tensor([1]))


@pytest.mark.filterwarnings("ignore:.*meta parameter")
@pytest.mark.parametrize(("game", "encoder"), [("hex", "tactical"), ("hexo", "axes")])
def test_a_learners_step_stays_on_the_device_and_waits_for_it_once(game, encoder, monkeypatch):
    fusing = inspect.getmodule(torch.optim.Optimizer)
    monkeypatch.setattr(fusing, "_get_fused_kernels_supported_devices", lambda: ["meta"])
    config = compose([f"game={game}", f"encoder={encoder}", "learner.batch_size=4"])
    replay = quick_replay(config)
    model = {"channels": 16, "blocks": 1, "pool_every": 1, "heads": config.model.heads}
    network = network_for(game, encoder=encoder, **model)
    learner = Learner(network, config.learner, META, 0)
    with StrictDevice() as strict:
        assert learner.train(replay, 0)["loss/total"] == 1 == strict.reads
        assert learner.assess(replay.to_games())["fresh/value_loss"] == 1
        learner.restore(learner.arrays())
        learner.train(replay, 1)
        batch = GraphBatch.from_states(some_states(game), encoder)
        assert evaluate_in(lane_for(learner.average, META), batch)[1].tolist() == [1] * 5


@pytest.mark.parametrize("off", [[], ["triton"]], ids=["fused", "plain"])
def test_cudas_autocast_gives_the_kernels_what_they_expect(off, monkeypatch):
    """Its lists of operations to cast are not the CPU's."""
    triton_ops = pytest.importorskip("hexzero.kernels.triton_ops", exc_type=ImportError)
    launched, cuda = [], torch.device("cuda", 0)
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
    monkeypatch.setattr(triton_ops, "_launch", lambda *arguments, **_: launched.append(arguments))
    network = network_for(blocks=2)
    batch = GraphBatch.from_states(some_states(), "tactical")
    with FakeTensorMode(), torch.no_grad(), fast_paths.without(off):

        def fake(tensor):
            return torch.empty(tensor.shape, dtype=tensor.dtype, device=cuda)

        weights = {name: fake(weight) for name, weight in network.named_parameters()}
        with device.reduced_precision(cuda):
            inputs = GraphBatch(*map(fake, batch.tensors()))
            outputs = torch.func.functional_call(network, weights, inputs)
    assert [(out.device, out.dtype) for out in outputs] == [(cuda, torch.float32)] * 2
    names = [kernel.__name__ for kernel, *_ in launched]
    assert names == ([] if off else [*["convolve"] * 3, "pool", "convolve", "pool"])
    for kernel, _, *arguments in launched:
        tensors = [t for t in arguments if isinstance(t, torch.Tensor)]
        assert all(t.device == cuda and t.is_contiguous() for t in tensors)
        types = [str(t.dtype).removeprefix("torch.") for t in tensors]
        assert (
            " ".join(types)
            == {
                "convolve": "bfloat16 int32 bfloat16 float32 bfloat16 bfloat16",
                "pool": "bfloat16 int32 float32",
            }[kernel.__name__]
        )
