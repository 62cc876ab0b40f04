"""Self-play's rate on a two-node Ray cluster on loopback, against local processes."""

import tempfile
import time

from ray.cluster_utils import Cluster

from hexzero.recipes.composing import compose
from hexzero.selfplay.ray_cluster import private_ray
from hexzero.training.status import Status
from hexzero.training.trainer import train

SECONDS = 25


def evaluations_per_second(*overrides: str) -> float:
    """With two workers and the learner, once the learner has begun."""
    marks: list[tuple[float, int]] = []

    def note(status: Status) -> None:
        if status.counters.step >= 20 and (
            not marks or marks[-1][1] != status.counters.evaluations
        ):
            marks.append((time.monotonic(), status.counters.evaluations))
            if marks[-1][0] - marks[0][0] > SECONDS:
                status.signal = 15

    with tempfile.TemporaryDirectory() as folder:
        shared = ["selfplay.workers=2", "selfplay.trainer_plays=false", "evaluation.share=0"]
        train(compose([*shared, "device=cpu", f"run_dir={folder}", *overrides]), note)
    return (marks[-1][1] - marks[0][1]) / (marks[-1][0] - marks[0][0])


def main() -> None:
    local = evaluations_per_second()
    with private_ray():
        node = {"num_cpus": 1, "object_store_memory": 100 << 20}
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            cluster.add_node(**node)
            remote = evaluations_per_second("selfplay=ray", f"selfplay.address='{cluster.address}'")
        finally:
            cluster.shutdown()
    print(f"evaluations/s: local {local:,.0f}, Ray {remote:,.0f}: {remote / local:.2f}")


if __name__ == "__main__":
    main()
