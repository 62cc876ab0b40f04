"""The short runs that stand for a recipe."""

from pathlib import Path
from typing import Any

from hexzero.config.base import parse
from hexzero.config.run import TrainConfig

LEARNING_STEPS = 200
SMALL = {"size": 6, "swap": False, "win_length": 4, "placement_radius": 2, "max_moves": 30}


def changed(config: TrainConfig, **changes: Any) -> TrainConfig:
    """A section's keys that `changes` leaves out stay as they are."""
    values = config.model_dump()
    for key, value in changes.items():
        values[key] = values[key] | value if value and isinstance(value, dict) else value
    return parse(TrainConfig, values)


def bare(config: TrainConfig, folder: Path) -> TrainConfig:
    """It touches none of the user's runs or loggers, and plays only the game itself."""
    return changed(
        config,
        run_dir=str(folder),
        resume=None,
        callbacks={},
        curriculum=[],
        max_minutes=None,
        max_positions=None,
        evaluation={"share": 0, "final_games": 0},
    )


def for_learning(config: TrainConfig, folder: Path) -> TrainConfig:
    """The recipe's network, losses and optimiser on a small game, the same on every device."""
    learner = config.learner
    return changed(
        bare(config, folder),
        init_from=None,
        teacher=None,
        teacher_positions=None,
        distil=False,
        records=[],
        deterministic=True,
        max_steps=LEARNING_STEPS,
        game={key: SMALL[key] for key in config.game.start().options if key in SMALL},
        # With tactics a game ends at its first proof, and the network would never learn to finish.
        search={"simulations": 8, "considered": 4, "tactics": False},
        selfplay={"backend": "local", "address": None, "workers": None, "games": 32}
        | {"opening_moves": 2},
        learner={
            "batch_size": 64,
            "warmup_steps": min(learner.warmup_steps, LEARNING_STEPS // 10),
        },
        replay={"min_positions": 256, "max_positions": 100_000},
    )


def for_load(config: TrainConfig, folder: Path, on_cpu: bool) -> TrainConfig:
    """The recipe at its full size, until it is stopped. A CPU rehearses it with little search."""
    least = min(config.replay.min_positions, 64 if on_cpu else 2000)
    config = changed(bare(config, folder), max_steps=10**9, replay={"min_positions": least})
    if on_cpu:
        return changed(config, search={"simulations": 2}, selfplay={"games": 4})
    return config
