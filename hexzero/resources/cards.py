"""Which of a run's processes use each of this machine's GPUs."""

from collections import Counter

import torch

from hexzero.base.errors import InputError
from hexzero.config.run import TrainConfig
from hexzero.devices import gpus
from hexzero.devices.device import usable_gpus
from hexzero.resources.cores import Resources


def workers_by_card(config: TrainConfig, resources: Resources) -> dict[int, int]:
    """With the learner's card first, even if it has none. Empty if the run is not on CUDA."""
    if resources.device.type != "cuda":
        return {}
    own, selfplay = resources.device.index or 0, config.selfplay
    counts = Counter({own: 0})
    if selfplay.backend == "local":
        slots = range(resources.workers)
        counts.update(torch.device(resources.worker_device(slot)).index or 0 for slot in slots)
    elif not selfplay.address and selfplay.gpus_per_worker != 0:
        # Ray chooses the cards, so any may get the largest share.
        cards = [own] if ":" in config.device else usable_gpus()
        counts.update(dict.fromkeys(cards, -(-resources.workers // len(cards))))
    return dict(counts)


def check_sharing(config: TrainConfig, resources: Resources) -> None:
    """Refuses a run that would put several processes on a card that admits one."""
    for place, (card, workers) in enumerate(workers_by_card(config, resources).items()):
        processes = workers + (place == 0)
        if processes > 1 and gpus.is_exclusive(card):
            advice = f"selfplay.workers={len(resources.shared_gpus[1:])}"
            raise InputError(
                f"cuda:{card} is in exclusive-process mode, and this run would put {processes} "
                f"processes on it. Use {'selfplay=local ' * (config.selfplay.backend != 'local')}"
                f"{advice}, or have the mode changed by `nvidia-smi --compute-mode=DEFAULT`"
            )
