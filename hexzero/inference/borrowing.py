"""Searching with a network that belongs to someone else."""

import copy

import torch

from hexzero.devices.device import with_index
from hexzero.nn.network import Network


class Borrowed:
    """`network` is the lender's own if that is on `device` and in eval mode, and else a copy."""

    def __init__(self, lent: Network, device: torch.device) -> None:
        self._lent = self.network = lent
        elsewhere = any(weight.device != with_index(device) for weight in lent.parameters())
        if elsewhere or any(module.training for module in lent.modules()):
            self.network = copy.deepcopy(lent).to(device).eval()

    def catch_up(self) -> None:
        """Takes the lender's weights as they are now."""
        if self.network is not self._lent:
            self.network.load_state_dict(self._lent.state_dict())
