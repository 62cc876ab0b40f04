"""The native layers against the plain torch ones, eager and under torch.compile, on one core."""

import torch

from hexzero.bench.stages import default_network, midgame, seconds_per_call
from hexzero.config import TrainConfig
from hexzero.devices import fast_paths
from hexzero.devices.device import use_threads
from hexzero.graphs.batch import GraphBatch
from hexzero.inference.cpu_lane import evaluate


def main() -> None:
    use_threads(1)
    config = TrainConfig()
    network = default_network(config)
    states = [midgame(config.game.start(), 30, seed) for seed in range(32)]
    batch = GraphBatch.from_states(states, config.encoder)
    times = {"native, 8 bits": seconds_per_call(lambda: evaluate(network, batch), 1)}
    with fast_paths.without(["int8"]):
        times["native, 16 bits"] = seconds_per_call(lambda: evaluate(network, batch), 1)
    with fast_paths.without(["fixed_point"]):
        times["native, float32"] = seconds_per_call(lambda: evaluate(network, batch), 1)
    compiled = torch.compile(network)
    with torch.no_grad(), fast_paths.without(["cpu_kernels"]):
        times["torch, eager"] = seconds_per_call(lambda: network(batch), 1)
        times["torch.compile"] = seconds_per_call(lambda: compiled(batch), 1)
        with torch.autocast("cpu", torch.bfloat16):
            times["torch, bf16"] = seconds_per_call(lambda: network(batch), 1)
    for name, seconds in times.items():
        print(f"{name:20} {1e6 * seconds / len(states):6.0f} µs a position")


if __name__ == "__main__":
    main()
