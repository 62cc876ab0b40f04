"""The optimiser: a user's, or Muon for the hidden matrices and AdamW for the rest."""

import copy
import inspect
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import AdamW

from hexzero.base.errors import InputError
from hexzero.base.parts import build_part, find_class
from hexzero.base.storage import Arrays
from hexzero.config.base import Part
from hexzero.config.learner import LearnerConfig
from hexzero.learning.muon import Muon
from hexzero.nn.network import Network

# Pooled features are large and all positive, so a full Adam step on the weights that read them
# shifts every output at once, and kills units. Only `relu` networks give those weights to Adam.
POOLED_RATE = 0.15


def _adamw(parameters: list[Tensor], pooled: set[Tensor], config: LearnerConfig) -> AdamW:
    rate = config.learning_rate
    groups: list[dict[str, Any]] = [
        {"params": [p for p in parameters if p.ndim > 1 and p not in pooled]},
        {"params": [p for p in parameters if p.ndim <= 1 and p not in pooled], "weight_decay": 0},
        {"params": [p for p in parameters if p in pooled], "lr": POOLED_RATE * rate},
    ]
    return AdamW(groups, rate, betas=(0.9, 0.99), weight_decay=config.weight_decay, fused=True)


def _users(part: Part, parameters: list[Tensor], config: LearnerConfig) -> torch.optim.Optimizer:
    """It decays weights only by an argument of its own, which replaces `learner.weight_decay`."""
    key, defaults = "learner.optimizer", {"lr": config.learning_rate}
    harmless = 0, LearnerConfig().weight_decay, part.get("weight_decay", config.weight_decay)
    if config.weight_decay not in harmless:
        raise InputError(
            f"learner.weight_decay={config.weight_decay:g} and {key}.weight_decay="
            f"{part['weight_decay']} disagree: drop the second, or set learner.weight_decay=0"
        )
    kind = find_class(str(part["_target_"]), torch.optim.Optimizer, f"{key}._target_")
    if "weight_decay" in inspect.signature(kind).parameters:
        defaults["weight_decay"] = 0.0  # AdamW's is not
    return build_part(part, torch.optim.Optimizer, key, parameters, **defaults)


class Optimizer:
    def __init__(self, network: Network, config: LearnerConfig) -> None:
        self._config = config
        rest = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self._names: dict[Tensor, str] = {p: name for name, p in rest.items()}
        self._matrices: list[Tensor] = []
        self._decayed: set[Tensor] = set()  # here, and not by a user's optimiser
        if config.optimizer:
            self._torch = _users(config.optimizer, list(rest.values()), config)
            if "weight_decay" not in config.optimizer and config.weight_decay:
                self._decayed = {p for p in rest.values() if p.ndim > 1}
        else:
            hidden = set(network.hidden_matrices())
            self._matrices = [p for p in rest.values() if p in hidden]
            for matrix in self._matrices:
                del rest[self._names[matrix]]
            self._torch = _adamw(list(rest.values()), set(network.slow_weights()), config)
        self._peaks = [group["lr"] / config.learning_rate for group in self._torch.param_groups]
        self._muon = Muon(self._matrices)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group, peak in zip(self._torch.param_groups, self._peaks, strict=True):
            group["lr"] = rate * peak
            if decayed := [p for p in group["params"] if p in self._decayed and p.grad is not None]:
                torch._foreach_mul_(decayed, 1 - group["lr"] * self._config.weight_decay)
        self._torch.step()
        self._muon.step(rate, self._config.weight_decay)

    def _parameters(self) -> list[Tensor]:
        """In the order that torch numbers them."""
        return [p for group in self._torch.param_groups for p in group["params"]]

    def _momenta(self) -> dict[str, Tensor]:
        return {f"{self._names[w]}/muon": m for w, m in self._muon.momenta().items()}

    def arrays(self) -> Arrays:
        """Keyed `PARAMETER/KEY`. A plain number's key ends in `#`."""
        arrays = {name: m.cpu().numpy() for name, m in self._momenta().items()}
        for parameter in self._parameters():
            for key, value in self._torch.state.get(parameter, {}).items():
                name = f"{self._names[parameter]}/{key}"
                if isinstance(value, Tensor):
                    arrays[name] = value.detach().cpu().numpy()
                elif isinstance(value, int | float):
                    arrays[f"{name}#"] = np.array(value)
                elif value is not None:
                    raise InputError(
                        f"learner.optimizer keeps {key} as a {type(value).__name__}, "
                        "but only tensors and numbers can be saved"
                    )
        return arrays

    def _named(self, numbered: Arrays) -> Arrays:
        """Version 1 of the state file kept Muon's momenta in one array, and numbered the rest."""
        named = dict(zip(self._momenta(), numbered.get("momentum", []), strict=True))
        others = set(self._parameters())
        order = sorted((p for p in self._names if p in others), key=lambda p: p.ndim <= 1)
        for name, array in numbered.items():
            if name.startswith("adam."):
                _, index, key = name.split(".")
                named[f"{self._names[order[int(index)]]}/{key}"] = array
        return named

    def restore(self, arrays: Arrays, version: int = 2) -> None:
        if not arrays:
            return
        arrays = self._named(arrays) if version == 1 else dict(arrays)
        for name, momentum in self._momenta().items():
            if name in arrays:
                momentum.copy_(torch.tensor(arrays.pop(name)).view_as(momentum))
        parameters = self._parameters()
        index = {self._names[parameter]: i for i, parameter in enumerate(parameters)}
        of_muon = {self._names[matrix] for matrix in self._matrices}
        state: dict[int, dict[str, Any]] = defaultdict(dict)
        for name, array in arrays.items():
            owner, _, key = name.partition("/")
            value = array.item() if key.endswith("#") else torch.tensor(array)
            # A weight that has moved between Muon and AdamW starts with fresh moments.
            if owner not in of_muon and key != "muon":
                state[index[owner]][key.removesuffix("#")] = value
        if not self._config.optimizer:  # the fused kernel takes the shapes on trust
            for number, saved in state.items():
                shape = parameters[number].shape
                shapes = {"step": (), "exp_avg": shape, "exp_avg_sq": shape}
                state[number] = {key: saved[key].view(size) for key, size in shapes.items()}
        self._torch.load_state_dict({**self._torch.state_dict(), "state": dict(state)})


def moments_suit(moments: Arrays, then: Part | None, network: Network, now: LearnerConfig) -> bool:
    """Whether the optimiser of `now` can go on from the moments that `then` has left."""
    if then == now.optimizer:
        return True
    if not (then and now.optimizer and then["_target_"] == now.optimizer["_target_"]):
        return False
    # An argument such as Adam's amsgrad changes what is kept, which only a step can show.
    trial = Optimizer(twin := copy.deepcopy(network), now)
    stepped = {name.partition("/")[0] for name in moments}
    for name, parameter in twin.named_parameters():
        parameter.grad = torch.ones_like(parameter) if name in stepped else None
    trial.step(now.learning_rate)
    shapes = [{name: a.shape for name, a in kept.items()} for kept in (trial.arrays(), moments)]
    return shapes[0] == shapes[1]
