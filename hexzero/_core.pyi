"""The native core. Arrays that it writes to must be C-contiguous and of the stated type."""

import threading
from collections.abc import Sequence
from typing import Any, Literal, Never

import numpy as np
from numpy.typing import NDArray

_Move = str | tuple[int, int]
_Floats = NDArray[np.float32]
_Indices = NDArray[np.int32]
_Games = dict[str, NDArray[Any]]

class _Native(type):
    """Stands for pybind11's metaclass."""

class State(metaclass=_Native):
    """A position. Players are 0 and 1. Make one with hexzero.new_game."""

    def __init__(self, *args: Never, **kwargs: Never) -> None: ...
    @property
    def game(self) -> str: ...
    @property
    def options(self) -> dict[str, int]: ...
    @property
    def to_move(self) -> int | None: ...
    @property
    def is_terminal(self) -> bool: ...
    @property
    def winner(self) -> int | None: ...
    @property
    def stones_left(self) -> int:
        """In the mover's turn."""
    @property
    def key(self) -> int:
        """A 64-bit hash of the position and its rules."""
    def legal_moves(self) -> list[_Move]: ...
    def legal_move_count(self) -> int: ...
    def is_legal(self, move: _Move) -> bool: ...
    def play(self, move: _Move) -> None:
        """In place. An illegal move raises ValueError and changes nothing."""
    def canonical(self, move: _Move) -> _Move:
        """The move as legal_moves() would spell it."""
    def stones(self) -> dict[_Move, int]: ...
    def winning_stones(self) -> list[_Move]:
        """The winning line, or the chains that have scored."""
    def with_stones(
        self, stones: dict[_Move, int], to_move: int, stones_left: int | None = None
    ) -> State:
        """Another position under the same rules, reachable or not."""
    def encode(self, encoder: str, symmetry: int = 0) -> dict[str, Any]:
        """x, neighbors, moves, move_nodes and stone_nodes."""
    def encoder_format(self, encoder: str) -> tuple[int, bool, int]:
        """Features, whether each is a byte, and symmetries."""
    def goal_owners(self) -> list[int | None]:
        """Who has joined the whole board, and then any quadrants in reading order. Needs edges."""
    def stones_needed(self, player: int) -> int | None:
        """The fewest further stones that would win, or None if none would. Needs edges."""
    def copy(self) -> State: ...
    def __copy__(self) -> State: ...
    def __deepcopy__(self, memo: dict[int, Any], /) -> State: ...

def describe_games() -> dict[str, dict[str, Any]]:
    """By name, the fields of hexzero.games.declaration.GameInfo."""

def describe_traits(state: State) -> dict[str, Any]:
    """The fields of native/games/traits.hpp's Traits, and `size`, which is None without a board."""

def start_of(game: str, options: dict[str, int]) -> State: ...
def random_move(state: State, seed: int) -> _Move: ...
def heuristic_move(state: State, seed: int) -> _Move: ...
def uct_search(
    state: State,
    playouts: int,
    seconds: float,
    threads: int,
    seed: int,
    stop: threading.Event | None = None,
    memory: int = 256 << 20,
) -> tuple[_Move, float, list[_Move], list[int]]: ...
def solve(
    state: State, nodes: int
) -> tuple[Literal["win", "none", "unknown"], list[_Move], int, int, list[_Move]]: ...
def halving_schedule(considered: int, simulations: int) -> list[int]: ...
def taught_game(start: State, moves: list[_Move], winner: int) -> _Games:
    """One game for a Replay, whose targets are its moves and its winner (-1 for a draw)."""

def describe_encoders(state: State) -> dict[str, dict[str, Any]]:
    """By name, the fields of hexzero.nn.batch.BatchSpec."""

def time_stages(state: State, encoder: str, repeats: int) -> tuple[float, float]:
    """Seconds to copy the state and play a move, and to encode it."""

def describe_search_settings() -> dict[str, dict[str, Any]]:
    """By name: `default`, and a number's bounds `ge` and `le`, or a word's `choices`."""

class SearchOptions(metaclass=_Native):
    def __init__(self, **kwargs: Any) -> None:
        """Any setting, and the limits `simulations`, `seconds`, `extra_seconds`, `memory`."""

class SelfPlayOptions(metaclass=_Native):
    def __init__(
        self,
        *,
        games: int,
        opening_moves: int = 0,
        stray_rate: float = 0.0,
        td_lambda: float = 1.0,
        resign_value: float = 1.0,
        play_out_rate: float = 1.0,
        finish: bool = False,
    ) -> None: ...

class _LeafPool(metaclass=_Native):
    def collect(self, max_nodes: int) -> tuple[int, int]:
        """Runs each search to its next leaves, and gives the batch's graphs and nodes."""
    def write(
        self, x: NDArray[Any], neighbors: _Indices, node_graph: _Indices, node_ptr: _Indices
    ) -> None: ...
    def positions(self) -> list[State]: ...
    def submit(self, logits: _Floats, values: _Floats) -> None:
        """A logit for each node of the batch, and a value for each graph."""

class SearchPool(_LeafPool):
    def __init__(
        self,
        example: State,
        encoder: str | None,
        options: SearchOptions,
        vary_symmetry: bool = False,
        threads: int = 1,
    ) -> None:
        """With no encoder, a position has one node for each legal move."""
    def start(
        self,
        roots: Sequence[State],
        seeds: Sequence[int],
        skip_forced: bool = True,
        keep_tree: bool = False,
        whole_line: bool = True,
        stop: threading.Event | None = None,
    ) -> None:
        """`whole_line` gives a solver's win to the game's end. `stop` cuts collect() short."""
    def configure(self, options: SearchOptions) -> None:
        """Applies from the next start(), as does set_clock()."""
    def set_clock(self, seconds: float, root_solver_nodes: int) -> None: ...
    @property
    def has_results(self) -> bool:
        """Whether every root has been evaluated, which results(so_far=True) needs."""
    @property
    def memory(self) -> int:
        """The bytes of its trees and caches."""
    def results(self, so_far: bool = False) -> list[dict[str, Any]]: ...

class Crew(metaclass=_Native):
    """Threads that search for some pools in the background."""
    def __init__(self, threads: int) -> None: ...

class SelfPlayPool(_LeafPool):
    def __init__(
        self,
        starts: Sequence[State],
        encoder: str,
        search: SearchOptions,
        options: SelfPlayOptions,
        seed: int,
        threads: int = 1,
    ) -> None: ...
    def set_starts(self, starts: Sequence[State]) -> None: ...
    def set_game_limit(self, limit: int) -> None: ...
    def use_crew(self, crew: Crew, slow_seconds: float) -> None:
        """submit() then returns at once, and collect() leaves out searches slower than this."""
    def take_finished(self) -> _Games: ...

class Replay(metaclass=_Native):
    def __init__(self, example: State, encoder: str, threads: int = 1) -> None: ...
    @property
    def games(self) -> int: ...
    @property
    def positions(self) -> int: ...
    def add(self, games: _Games) -> None: ...
    def trim(self, keep: int) -> None: ...
    def draw(self, count: int, seed: int) -> int:
        """Encodes `count` random positions, and gives their total of nodes."""
    def select(self, first: int, count: int) -> int:
        """As draw(), but takes positions in order, oldest first, and as they are."""
    def write_target(self, name: str, out: _Floats) -> None:
        """One of the encoder's auxiliary targets, for the positions last drawn."""
    def to_games(self) -> _Games: ...
    def write(
        self,
        x: NDArray[Any],
        neighbors: _Indices,
        node_graph: _Indices,
        node_ptr: _Indices,
        legal: NDArray[np.bool_],
        policy: _Floats,
        value: _Floats,
    ) -> None: ...

class BlockPass(metaclass=_Native):
    def __init__(
        self,
        weights: _Floats,
        pooled: Sequence[bool],
        normalised: bool,
        x: _Floats,
        neighbors: _Indices,
        node_ptr: _Indices,
        out: _Floats,
        threads: int,
    ) -> None: ...
    def backward(
        self, grad_out: _Floats, grad_x: _Floats, grad_weights: _Floats, threads: int
    ) -> None: ...

class PackedNetwork(metaclass=_Native):
    def __init__(
        self,
        blocks: _Floats,
        pooled: Sequence[bool],
        normalised: bool,
        ends: _Floats,
        features: int,
        channels: int,
        siblings: Sequence[int],
        bits: int,
    ) -> None: ...
    @property
    def bits(self) -> int: ...
    def evaluate(
        self, x: NDArray[Any], neighbors: _Indices, node_ptr: _Indices, graphs: int, threads: int
    ) -> tuple[_Floats, _Floats]: ...

def convolve(
    x: _Floats,
    neighbors: _Indices,
    weight: _Floats,
    bias: _Floats | None,
    residual: _Floats | None,
    relu: bool,
    adjoint: bool,
    fixed: bool,
    out: _Floats,
    threads: int,
) -> None: ...
def weight_gradient(
    x: _Floats, grad_out: _Floats, neighbors: _Indices, grad: _Floats, threads: int
) -> None: ...
def pool(x: _Floats, node_ptr: _Indices, out: _Floats) -> None: ...
def pool_gradient(
    x: _Floats, node_ptr: _Indices, pooled: _Floats, grad_pooled: _Floats, grad: _Floats
) -> None: ...
def kernel_name() -> str: ...
def kernel_names() -> list[str]: ...
def use_kernels(name: str) -> None: ...
