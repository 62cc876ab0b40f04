"""Typed, validated settings and their defaults. docs/configuration.md explains each key."""

from hexzero.config.base import (
    Count,
    Games,
    Natural,
    NonNegative,
    Positive,
    Settings,
    Share,
    Simulations,
    Threads,
    differences,
    flatten,
    parse,
)
from hexzero.config.curriculum import Stage
from hexzero.config.learner import LearnerConfig, ReplayConfig
from hexzero.config.network import ConvArgument, GameConfig, ModelConfig
from hexzero.config.run import EvaluationConfig, SavingConfig, SelfPlayConfig, TrainConfig
from hexzero.config.search import SearchConfig

__all__ = [
    "ConvArgument",
    "Count",
    "EvaluationConfig",
    "GameConfig",
    "Games",
    "LearnerConfig",
    "ModelConfig",
    "Natural",
    "NonNegative",
    "Positive",
    "ReplayConfig",
    "SavingConfig",
    "SearchConfig",
    "SelfPlayConfig",
    "Settings",
    "Share",
    "Simulations",
    "Stage",
    "Threads",
    "TrainConfig",
    "differences",
    "flatten",
    "parse",
]
