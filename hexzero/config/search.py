"""The settings of the search in self-play."""

from pydantic import Field

from hexzero.config.base import (
    NonNegative,
    Positive,
    Settings,
    Simulations,
)


class SearchConfig(Settings):
    simulations: int = Field(default=16, ge=2, le=1_000_000, strict=True)
    considered: int = Field(default=8, ge=2, le=1_000_000, strict=True)
    noise: NonNegative = 1.0
    c_visit: NonNegative = 50.0
    c_scale: Positive = 0.1
    q_floor: Positive = 0.1
    tactics: bool = True
    solver_nodes: Simulations = 0
    root_solver_nodes: Simulations = 0
    cache: int = Field(default=128, ge=0, le=4096, strict=True)
