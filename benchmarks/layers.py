"""The native layers against the plain torch ones, eager and under torch.compile, on one core."""

from unittest import mock

import torch

from hexzero.bench.stages import default_network, forward_seconds, midgame, seconds_per_call
from hexzero.config import TrainConfig
from hexzero.nn import ops
from hexzero.nn.batch import GraphBatch
from hexzero.nn.device import use_threads


def main() -> None:
    use_threads(1)
    config = TrainConfig()
    network = default_network(config)
    states = [midgame(config.game.start(), 30, seed) for seed in range(32)]
    batch = GraphBatch.from_states(states, config.encoder)
    times = {
        "native, fixed point": forward_seconds(network, batch, 1, fixed_point=True),
        "native, float32": forward_seconds(network, batch, 1, fixed_point=False),
    }
    compiled = torch.compile(network)
    with torch.no_grad(), mock.patch.object(ops, "_native", lambda _: False):
        times["torch, eager"] = seconds_per_call(lambda: network(batch), 1)
        times["torch.compile"] = seconds_per_call(lambda: compiled(batch), 1)
        with torch.autocast("cpu", torch.bfloat16):
            times["torch, bf16"] = seconds_per_call(lambda: network(batch), 1)
    for name, seconds in times.items():
        print(f"{name:20} {1e6 * seconds / len(states):6.0f} µs a position")


if __name__ == "__main__":
    main()
