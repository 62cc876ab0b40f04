"""Whether a network stays healthy in a long run. Arguments are overrides, as `model.blocks=24`.

It trains for 10,000 steps on 5x5, and prints a row of the trained weights' vital signs each 1,000.
"""

import sys
import tempfile
from collections.abc import Mapping

import torch
from torch import Tensor, nn

import hexzero
from hexzero.learning.losses import losses
from hexzero.learning.samples import Sampler
from hexzero.training.callbacks import Controls

RUN = "game.size=5 max_steps=10000 max_minutes=null cores=1 learner.batch_size=32 learner.reuse=8"
POSITIONS = 256
LEAST_ACTIVITY = 0.0005  # a unit that is on at a smaller share of the nodes is dead


class Vitals(hexzero.Callback):
    @torch.no_grad()
    def on_step(self, trainer: Controls, metrics: Mapping[str, float]) -> None:
        if (step := trainer.status.counters.step) % 1000:
            return
        network, seen = trainer.learner.network, dict[nn.Module, Tensor]()
        hidden, last = (
            [block.get_submodule("first") for block in network.blocks],
            network.blocks[-1],
        )
        hooks = [
            layer.register_forward_hook(lambda layer, _, out: seen.update({layer: out}))
            for layer in (*hidden, last)
        ]
        samples = Sampler(network.spec).draw(trainer.replay.window, POSITIONS, step)
        logits, scores = network(samples.batch)
        for hook in hooks:
            hook.remove()
        activity = torch.cat([(seen[layer] > 0).float().mean(0) for layer in hidden])
        loss = losses(logits, scores, samples.batch, samples.targets)
        print(
            f"step {step}: trunk's root mean square {seen[last].square().mean().sqrt():.2f}, "
            f"dead units {(activity < LEAST_ACTIVITY).sum()} of {len(activity)}, "
            f"values' spread {scores.tanh().std():.2f}, value loss {loss['loss/value']:.3f}, "
            f"policy's divergence {loss['loss/policy'] - loss['policy/target_entropy']:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        overrides = [*RUN.split(), "evaluation.share=0", f"run_dir={folder}/run", *sys.argv[1:]]
        hexzero.train(overrides, callbacks=[Vitals()])
