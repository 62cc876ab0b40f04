"""A run's games as a dataset."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.utils.data import Dataset

from hexzero import _core
from hexzero.config import TrainConfig, parse
from hexzero.errors import InputError
from hexzero.nn.spec import NetworkSpec
from hexzero.storage import Arrays
from hexzero.training.replay import read_shard
from hexzero.training.run_directory import numbered, saved_config
from hexzero.training.samples import Sampler

if TYPE_CHECKING:
    from torch_geometric.data import Data

CHUNK = 1024


def run_games(run_dir: Path) -> list[Arrays]:
    """The games that a run has kept, a shard at a time."""
    start = parse(TrainConfig, saved_config(run_dir)).game.start()
    shards = [read_shard(path, start) for path in numbered(run_dir / "replay", "shard").values()]
    if not shards:
        raise InputError(f"{run_dir} has no saved games yet")
    return shards


class ReplayDataset(Dataset["Data"]):
    """Every position that has targets, as a torch-geometric graph, under any encoder.

    `targets` names auxiliary targets of that encoder to include.
    """

    def __init__(
        self, run_dir: str | Path, encoder: str | None = None, targets: Sequence[str] = ()
    ) -> None:
        run_dir = Path(run_dir).expanduser()
        config = parse(TrainConfig, saved_config(run_dir))
        spec = parse(
            NetworkSpec, {"game": config.game, "encoder": encoder or config.encoder, "model": {}}
        )
        self.spec = spec.batch
        if missing := set(targets) - set(self.spec.targets):
            raise InputError(
                f"there is no target {min(missing)!r}: choose from {', '.join(self.spec.targets)}"
            )
        self._sampler = Sampler(spec, targets)
        self._replay = _core.Replay(spec.game.start(), spec.encoder)
        for games in run_games(run_dir):
            self._replay.add(games)

    def __len__(self) -> int:
        return self._replay.positions

    def __getitem__(self, index: int) -> "Data":
        from torch_geometric.data import Data

        samples = self._sampler.select(self._replay, range(len(self))[index], 1)
        targets, (edge_index, edge_type) = samples.targets, samples.batch.edges
        fields = {"legal_mask": targets.legal, "policy": targets.policy, "value": targets.value}
        data = Data(
            samples.batch.features(), edge_index, edge_type=edge_type, **fields, **targets.auxiliary
        )
        return data.clone()  # out of the sampler's memory

    def arrays(self) -> Arrays:
        """All of it as one batch, whose `neighbors` count from each graph's first node."""
        parts = []
        for first in range(0, len(self), CHUNK):
            samples = self._sampler.select(self._replay, first, min(CHUNK, len(self) - first))
            batch, targets = samples.batch, samples.targets
            starts = batch.node_ptr[batch.node_graph][:, None]
            fields = {
                "x": batch.x,
                "neighbors": torch.where(batch.neighbors < 0, -1, batch.neighbors - starts),
                "nodes": batch.node_ptr.diff(),
                "legal": targets.legal,
                "policy": targets.policy,
                "value": targets.value,
                **targets.auxiliary,
            }
            parts.append({name: tensor.numpy().copy() for name, tensor in fields.items()})
        if not parts:
            raise InputError("the run's games have no position with targets")
        joined = {
            name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])
        }
        return joined | {"features": np.array(self.spec.features)}
