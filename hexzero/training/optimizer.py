"""Muon for the convolutions' matrices and AdamW for the rest, under one learning rate."""

import math
from collections import defaultdict

import torch
from torch import Tensor

from hexzero.config import LearnerConfig
from hexzero.nn.network import DirectionConv, Network
from hexzero.storage import Arrays

MOMENTUM = 0.9


def learning_rate(config: LearnerConfig, step: int) -> float:
    """Warm-up, then an inverse square root. It ignores the budget, so a run can be extended."""
    warmed = min(1.0, (step + 1) / (config.warmup_steps + 1))
    return config.learning_rate * warmed / math.sqrt(1 + step / config.decay_steps)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Brings the singular values of each tall matrix near 1, by Muon's Newton-Schulz iteration."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x.mT @ x
        x = torch.baddbmm(
            x, x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), beta=3.4445
        )
    return x


class Optimizer:
    """Not torch.optim.Muon, which takes a matrix at a time in bf16, and so is slow on CPUs."""

    def __init__(self, network: Network, config: LearnerConfig) -> None:
        self._config = config
        self._matrices: list[Tensor] = [
            m.weight for m in network.modules() if isinstance(m, DirectionConv)
        ]
        self._momentum = torch.zeros_like(torch.stack(self._matrices)) if self._matrices else None
        rest = [p for p in network.parameters() if all(p is not m for m in self._matrices)]
        groups = [
            {"params": [p for p in rest if p.ndim > 1], "weight_decay": config.weight_decay},
            {"params": [p for p in rest if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate
        self._adam.step()
        if self._momentum is None:
            return
        grads = torch.stack([weight.grad for weight in self._matrices if weight.grad is not None])
        self._momentum.lerp_(grads, 1 - MOMENTUM)
        update = orthogonalize(grads.lerp_(self._momentum, MOMENTUM).flatten(1, 2))
        scale = 0.2 * math.sqrt(update.shape[1])  # the size of a typical Adam update
        torch._foreach_mul_(self._matrices, 1 - rate * self._config.weight_decay)
        torch._foreach_add_(self._matrices, update.view_as(grads).unbind(), alpha=-rate * scale)

    def arrays(self) -> Arrays:
        tensors = {} if self._momentum is None else {"momentum": self._momentum}
        for index, state in self._adam.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{key}": value for key, value in state.items()}
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, arrays: Arrays) -> None:
        parameters = [p for group in self._adam.param_groups for p in group["params"]]
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, array in arrays.items():
            if name.startswith("adam."):
                _, index, key = name.split(".")
                # The fused kernel does not check shapes.
                shape = () if key == "step" else parameters[int(index)].shape
                state[int(index)][key] = torch.tensor(array).view(shape)
        self._adam.load_state_dict({**self._adam.state_dict(), "state": dict(state)})
        if self._momentum is not None:
            self._momentum.copy_(torch.tensor(arrays["momentum"]))
