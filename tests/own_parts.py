"""A researcher's blocks and network, in a module that a child process can import."""

import torch
from torch import nn

from hexzero.extend import DirectionConv, pool

# Each makes the host wait for a GPU, and changes no output.
WAITS = {
    "item": lambda x: x.sum().item(),
    "branch": lambda x: 1 if x.sum() > 0 else 2,
    "tolist": lambda x: x[0].tolist(),
    "numpy": lambda x: x.detach().cpu().numpy(),
    "nonzero": lambda x: (x > 0).nonzero(),
    "mask": lambda x: x[x[:, 0] > 0],
    "masked_write": lambda x: x.clone().__setitem__(x[:, 0] > 0, x[0]),
    "unique": lambda x: x.unique(),
    "bincount": lambda x: (x[:, 0] > 0).long().bincount(),
    "repeat": lambda x: x.repeat_interleave((x[:, 0] > 0).long(), dim=0),
    "upload": lambda x: torch.tensor([1.0, 2.0], device=x.device),
}


class Signed(nn.Module):
    """Normalised, with activations of both signs. The norm leaves `shift` no gradient."""

    def __init__(self, spec, channels, waits=None):
        super().__init__()
        self.norm, self.waits = nn.LayerNorm(channels), waits
        self.shift = nn.Parameter(torch.zeros(1))
        self.first, self.second = (DirectionConv(channels, activation=False) for _ in "ab")
        self.summary = nn.Linear(2 * channels, channels)

    def forward(self, x, batch):
        if self.waits:
            WAITS[self.waits](x)
        hidden = nn.functional.silu(self.first(self.norm(x + self.shift), batch))
        return x + self.second(hidden, batch) + self.summary(pool(hidden, batch))[batch.node_graph]


class Whole(nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.reader, self.block = nn.Linear(len(spec.features), 16), Signed(spec, 16)
        self.moves, self.chance = nn.Linear(16, 1), nn.Linear(32, 1)

    def forward(self, batch):
        x = self.block(self.reader(batch.features()), batch)
        return {"policy": self.moves(x)[:, 0], "value": self.chance(pool(x, batch))[:, 0]}


class Wide(nn.Module):
    """Right only if `batch.width` is the batch's own, which a graph must not freeze."""

    def __init__(self, spec, channels):
        super().__init__()

    def forward(self, x, batch):
        sizes = batch.node_ptr.diff()
        places = torch.arange(batch.width or int(sizes.max()), device=x.device)
        return x * (places < sizes[:, None]).sum(1)[batch.node_graph, None]


BLOCK = {"block": {"_target_": "own_parts.Signed"}, "channels": 16, "blocks": 2}
NETWORK = {"network": {"_target_": "own_parts.Whole"}}
