"""Gumbel self-play that teaches a graph neural network Hex, Quadrant Hex and HeXO.

Importing this package does not import torch.
"""

try:
    from hexzero._core import State
except ModuleNotFoundError as error:
    raise ImportError(
        "hexzero's native core is missing. Python has probably found the source folder in place "
        "of the installed package: leave the checkout, or run `make setup` and use .venv."
    ) from error

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hexzero.base.bundled import VERSION
from hexzero.base.errors import Fault, InputError
from hexzero.drawing import to_svg
from hexzero.evaluation.arena import MatchResult, play_match
from hexzero.evaluation.matches import evaluate, evaluate_sizes
from hexzero.evaluation.positions import evaluate_positions
from hexzero.games import Move, new_game, reduce_state, state_repr
from hexzero.games.limits import Limits
from hexzero.games.mcts import SearchResult, Solution, search, solve
from hexzero.graphs.pyg import to_graph
from hexzero.players.base import Player
from hexzero.players.loading import load_player
from hexzero.records.files import (
    read_collection,
    read_game,
    read_record,
    read_records,
    write_record,
)
from hexzero.records.game_tree import GameTree
from hexzero.records.record import Record

if TYPE_CHECKING:
    from hexzero.games.environment import env
    from hexzero.nn.checkpoint import Checkpoint, load_checkpoint
    from hexzero.runs.dataset import ReplayDataset
    from hexzero.studies.comparison import compare
    from hexzero.studies.standings import rate
    from hexzero.training.callbacks import Callback
    from hexzero.training.train import train

# Names whose modules are slow to import, or need an extra.
_LAZY = {
    "Callback": "training.callbacks",
    "Checkpoint": "nn.checkpoint",
    "ReplayDataset": "runs.dataset",
    "env": "games.environment",
    "compare": "studies.comparison",
    "load_checkpoint": "nn.checkpoint",
    "rate": "studies.standings",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hexzero' has no attribute {name!r}")
    return getattr(import_module(f"hexzero.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})


__version__ = VERSION

# The parts of State that are simpler in Python.
for _name, _method in {
    "__repr__": state_repr,
    "__reduce__": reduce_state,
    "_repr_svg_": to_svg,
}.items():
    setattr(State, _name, _method)

__all__ = [
    "Callback",
    "Checkpoint",
    "Fault",
    "GameTree",
    "InputError",
    "Limits",
    "MatchResult",
    "Move",
    "Player",
    "Record",
    "ReplayDataset",
    "SearchResult",
    "Solution",
    "State",
    "compare",
    "env",
    "evaluate",
    "evaluate_positions",
    "evaluate_sizes",
    "load_checkpoint",
    "load_player",
    "new_game",
    "play_match",
    "rate",
    "read_collection",
    "read_game",
    "read_record",
    "read_records",
    "search",
    "solve",
    "to_graph",
    "train",
    "write_record",
]
