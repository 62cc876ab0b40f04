"""A run's games as a dataset."""

import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from hexzero._core import Replay
from hexzero.base.errors import InputError
from hexzero.base.storage import Arrays
from hexzero.config.base import parse
from hexzero.config.retired import upgraded
from hexzero.config.run import TrainConfig
from hexzero.learning.samples import Sampler, Samples
from hexzero.nn.spec import NetworkSpec
from hexzero.runs.directory import good_states, numbered, saved_config
from hexzero.runs.replay import ReplayStore, surviving_shard

if TYPE_CHECKING:
    from torch_geometric.data import Data

CHUNK = 64  # positions; one of HeXO may have thousands of nodes


def run_games(run_dir: Path) -> list[Arrays]:
    """The games that a run has kept, a shard at a time."""
    start = saved_config(run_dir).game.start()
    paths = numbered(run_dir / "replay", "shard").values()
    shards = [games for path in paths if (games := surviving_shard(path, start))]
    if not shards:
        raise InputError(f"{run_dir} has no saved games yet, or none that is undamaged")
    return shards


def _saved_window(run_dir: Path, spec: NetworkSpec) -> Replay:
    """As the newest good save has it. Its shards hold older games too."""
    for _, header, _ in good_states(run_dir):
        store = ReplayStore(
            run_dir / "replay", spec, parse(TrainConfig, upgraded(header["config"])[0]).window, 1
        )
        store.restore(header["shards"], header["counters"]["positions"])
        if store.window.positions:
            return store.window
        break
    raise InputError(f"{run_dir} has no saved games yet, or no undamaged save of them")


def _fields(samples: Samples) -> dict[str, Tensor]:
    batch, targets = samples.batch, samples.targets
    return {
        "nodes": batch.node_ptr.diff(),
        "x": batch.x,
        "neighbors": batch.neighbors,
        "legal": targets.legal,
        "policy": targets.policy,
        "value": targets.value,
        **targets.auxiliary,
    }


class ReplayDataset(Dataset["Data"]):
    """The positions in a run's replay window, as torch-geometric graphs, under any encoder.

    `targets` names auxiliary targets of that encoder to include.
    """

    def __init__(
        self, run_dir: str | Path, encoder: str | None = None, targets: Sequence[str] = ()
    ) -> None:
        run_dir = Path(run_dir).expanduser()
        config = saved_config(run_dir)
        spec = parse(
            NetworkSpec, {"game": config.game, "encoder": encoder or config.encoder, "model": {}}
        )
        self.spec = spec.batch
        if missing := set(targets) - set(self.spec.targets):
            raise InputError(
                f"there is no target {min(missing)!r}: choose from {', '.join(self.spec.targets)}"
            )
        self._sampler = Sampler(spec, targets)
        self._replay = _saved_window(run_dir, spec)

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

    def _column(self, name: str) -> Iterator[tuple[int, NDArray[Any]]]:
        """One array in pieces, each with the count of positions up to its end."""
        for first in range(0, len(self), CHUNK):
            count = min(CHUNK, len(self) - first)
            samples = self._sampler.select(self._replay, first, count)
            piece, batch = _fields(samples)[name], samples.batch
            if name == "neighbors":
                piece = torch.where(piece < 0, -1, piece - batch.node_ptr[batch.node_graph, None])
            yield first + count, piece.numpy()

    def write_npz(self, file: BinaryIO, progress: Callable[[int, int], None]) -> None:
        """All of it as one batch, whose `neighbors` count from each graph's first node.

        A zip file holds one array after another, so positions are encoded again for each.
        """
        examples = _fields(self._sampler.select(self._replay, 0, 1))
        nodes = sum(int(piece.sum()) for _, piece in self._column("nodes"))
        by_graph = {"nodes", "value", *(n for n, of in self.spec.targets.items() if of != "node")}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open("features.npy", "w") as entry:
                np.save(entry, np.array(self.spec.features))
            for number, (name, example) in enumerate(examples.items()):
                shape = len(self) if name in by_graph else nodes, *example.shape[1:]
                header = {
                    "descr": example.numpy().dtype.str,
                    "fortran_order": False,
                    "shape": shape,
                }
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array_header_1_0(entry, header)
                    for done, piece in self._column(name):
                        entry.write(piece.tobytes())
                        progress((number * len(self) + done) // len(examples), len(self))
