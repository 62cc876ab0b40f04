"""How the machine's cores are shared between the learner and self-play."""

from dataclasses import dataclass

import torch

from hexzero.config import TrainConfig
from hexzero.nn.device import available_cores, pick_device


@dataclass(frozen=True)
class Resources:
    device: torch.device
    cores: int
    learner_threads: int
    workers: int
    worker_threads: int
    # Whether the trainer plays games itself whenever the learner has caught up.
    trainer_plays: bool


def plan_resources(config: TrainConfig, device: torch.device | None = None) -> Resources:
    device = device or pick_device(config.device)
    cores, selfplay = config.cores or available_cores(), config.selfplay
    if config.deterministic:
        return Resources(device, cores, config.learner.threads or 1, 0, selfplay.threads or 1, True)
    if device.type == "cpu":
        # The default recipes need about two fifths of the time for learning.
        learner_threads = config.learner.threads or max(1, round(0.4 * cores))
        workers, threads = max(0, cores - learner_threads), 1
    else:
        learner_threads = config.learner.threads or max(1, cores // 4)
        workers, threads = 1, max(1, (cores - learner_threads) // (selfplay.workers or 1))
    if selfplay.workers is not None:
        workers = selfplay.workers
    elif selfplay.backend == "ray":
        workers = max(1, workers)
    plays = workers == 0 or (device.type == "cpu" and selfplay.trainer_plays)
    return Resources(device, cores, learner_threads, workers, selfplay.threads or threads, plays)
