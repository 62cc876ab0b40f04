"""Positions as torch-geometric graphs."""

from typing import TYPE_CHECKING

from hexzero._core import State

if TYPE_CHECKING:
    from torch_geometric.data import Data


def to_graph(state: State, encoder: str = "plain") -> "Data":
    """The graph that the network would see.

    It has `x`, `edge_index`, `edge_type` (the direction, 0 to 5), `legal_mask` and `stone_mask`,
    and `moves` with the node that stands for each in `move_index`. Swap's node is the first stone,
    which `legal_mask` leaves out.
    """
    import torch
    from torch_geometric.data import Data

    from hexzero.graphs.batch import GraphBatch

    encoded = state.encode(encoder)
    batch = GraphBatch.from_states([state], encoder)
    move_index = torch.from_numpy(encoded["move_nodes"]).long()
    stone_mask = torch.zeros(len(batch.x), dtype=torch.bool)
    stone_mask[encoded["stone_nodes"]] = True
    legal_mask = torch.zeros_like(stone_mask)
    legal_mask[move_index] = True
    edge_index, edge_type = batch.edges
    return Data(
        x=batch.features(),
        edge_index=edge_index,
        edge_type=edge_type,
        legal_mask=legal_mask & ~stone_mask,
        stone_mask=stone_mask,
        move_index=move_index,
        moves=encoded["moves"],
    )
