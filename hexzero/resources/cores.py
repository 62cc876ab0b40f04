"""How the machine's cores and GPUs are shared between the learner and self-play."""

import math
from dataclasses import dataclass

import torch

from hexzero.base.errors import InputError
from hexzero.config.run import TrainConfig
from hexzero.devices.device import available_cores, pick_device, usable_gpus

LEAST_GPU_WORKER_THREADS = 4  # a worker with fewer would leave its GPU waiting for leaves
LAUNCHER_FROM = 8  # cores. So many make batches so often that launching them needs one


@dataclass(frozen=True)
class Resources:
    device: torch.device
    cores: int
    learner_threads: int
    workers: int
    worker_threads: int
    # Whether the trainer plays games itself whenever the learner has caught up.
    trainer_plays: bool
    # The GPUs that local workers take in turn, if there are several. The learner's is the last.
    shared_gpus: tuple[int, ...] = ()

    @property
    def busy_cores(self) -> int:
        """Those that the run's processes hold, on any machine."""
        own = max(self.learner_threads, self.worker_threads * self.trainer_plays)
        return own + self.workers * self.worker_threads

    def worker_device(self, slot: int) -> str:
        if not self.shared_gpus:
            return str(self.device)
        return f"cuda:{self.shared_gpus[slot % len(self.shared_gpus)]}"


def _shared_gpus(config: TrainConfig, device: torch.device) -> tuple[int, ...]:
    """`device=cuda:N` keeps the whole run on that one, and Ray shares GPUs out itself."""
    if device.type != "cuda" or ":" in config.device or config.selfplay.backend != "local":
        return ()
    others = [index for index in usable_gpus() if index != (device.index or 0)]
    return (*others, device.index or 0) if others else ()


def _gpu_learner_threads(config: TrainConfig, cores: int) -> int:
    """They only encode samples. A position is `reuse` of those, and takes a leaf a simulation."""
    share = config.learner.reuse / (config.learner.reuse + config.search.simulations)
    return max(1, min(math.ceil(share * cores), cores // 4))


def plan_resources(config: TrainConfig, device: torch.device | None = None) -> Resources:
    device = device or pick_device(config.device)
    cores, selfplay = config.cores or available_cores(), config.selfplay
    if config.records:
        threads = config.learner.threads or (1 if config.deterministic else cores)
        return Resources(device, cores, threads, 0, 1, False)
    if config.deterministic:
        return Resources(device, cores, config.learner.threads or 1, 0, selfplay.threads or 1, True)
    gpus = _shared_gpus(config, device)
    if device.type == "cpu":
        # The default recipes need about two fifths of the time for learning.
        learner_threads = config.learner.threads or max(1, round(0.4 * cores))
        workers, threads = max(0, cores - learner_threads), 1
    else:
        learner_threads = config.learner.threads or _gpu_learner_threads(config, cores)
        spare = cores - learner_threads
        workers = max(1, min(len(gpus), spare // LEAST_GPU_WORKER_THREADS))
        each = spare // (selfplay.workers or workers)
        threads = max(1, each - (each >= LAUNCHER_FROM))
    if selfplay.workers is not None:
        workers = selfplay.workers
    elif selfplay.backend == "ray":
        workers = max(1, workers)
    if "__main__" in config.model.user_modules():
        # No other process can import a class of a script or a notebook.
        if selfplay.workers or selfplay.backend == "ray":
            raise InputError(
                "self-play workers cannot use a class of __main__: move it to a module"
            )
        workers = 0
    plays = workers == 0 or (device.type == "cpu" and selfplay.trainer_plays)
    threads = selfplay.threads or threads
    return Resources(device, cores, learner_threads, workers, threads, plays, gpus)
