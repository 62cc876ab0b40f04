"""Muon, on stacks of matrices.

torch.optim.Muon refuses a convolution's three axes, and takes a matrix at a time in bf16, which is
slow on a CPU.
"""

import math
from collections import defaultdict

import torch
from torch import Tensor

MOMENTUM = 0.9


def orthogonalize(matrices: Tensor) -> Tensor:
    """Brings the singular values of each tall matrix near 1, by Muon's Newton-Schulz iteration."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x.mT @ x
        x = torch.baddbmm(
            x, x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), beta=3.4445
        )
    return x


class Muon:
    def __init__(self, matrices: list[Tensor]) -> None:
        alike = defaultdict(list)
        for matrix in matrices:
            alike[matrix.shape].append(matrix)
        self._stacks = [(stack, torch.zeros_like(torch.stack(stack))) for stack in alike.values()]

    def momenta(self) -> dict[Tensor, Tensor]:
        """Views, by parameter."""
        return {w: m for pair in self._stacks for w, m in zip(*pair, strict=True)}

    def step(self, rate: float, weight_decay: float) -> None:
        for stack, momentum in self._stacks:
            grads = torch.stack([torch.zeros_like(w) if w.grad is None else w.grad for w in stack])
            momentum.lerp_(grads, 1 - MOMENTUM)
            ahead = grads.lerp_(momentum, MOMENTUM).flatten(1, -2)
            tall = ahead.shape[1] >= ahead.shape[2]
            update = orthogonalize(ahead) if tall else orthogonalize(ahead.mT).mT
            scale = 0.2 * math.sqrt(max(ahead.shape[1:]))  # the size of a typical Adam update
            torch._foreach_mul_(stack, 1 - rate * weight_decay)
            torch._foreach_add_(stack, update.reshape_as(grads).unbind(), alpha=-rate * scale)
