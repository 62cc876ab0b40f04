"""Rates changes to a recipe at equal training time, against unchanged runs.

A change is one or more Hydra overrides. Runs that FOLDER already holds are not trained again.
"""

import argparse
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hexzero
from hexzero.devices.device import use_threads
from hexzero.evaluation.statistics import score_interval

COMMON = "cores=1", "max_minutes=1.5", "evaluation.share=0", "evaluation.final_games=0"
SIMULATIONS = 8


@dataclass(frozen=True)
class Study:
    recipe: tuple[str, ...]
    changes: tuple[str, ...]
    rivals: int
    games: int  # against each
    search: dict[str, Any]  # of both players


STUDIES = {
    "hex": Study(
        (
            "game.size=9",
            "curriculum=[{until_step:150,games:[{size:5},{size:6}]},"
            "{until_step:600,games:[{size:7}]}]",
        ),
        (
            "encoder=plain",
            "curriculum=[]",
            "selfplay.td_lambda=1",
            "learner.average_steps=1",
            "search.tactics=false",
            "selfplay.resign_value=1",
            "search.q_floor=1e-8",
            "model.pool_every=0",
            "search.cache=0",
        ),
        rivals=3,
        games=134,
        search={},
    ),
    "hexo": Study(
        ("game=hexo",),
        (
            "encoder=tactical",
            "search.c_scale=0.1",
            "search.root_solver_nodes=0",
            "selfplay.opening_moves=4",
            "search.transpositions=false",
        ),
        rivals=2,
        games=100,
        search={"root_solver_nodes": 200},
    ),
}


def trained(folder: Path, study: Study, changes: str, seed: int) -> Path:
    run = folder / f"{changes or 'unchanged'} seed={seed}".replace(" ", "+").replace("=", "-")
    if not run.exists():
        overrides = [*COMMON, *study.recipe, *changes.split(), f"seed={seed}", f"run_dir={run}"]
        command = [sys.executable, "-m", "hexzero", "train", *overrides]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return run


def elo(score: float) -> float:
    return 400 * math.log10(max(score, 1e-4) / max(1 - score, 1e-4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("changes", nargs="*", metavar="CHANGE", help="default: each kept method")
    parser.add_argument("--game", choices=list(STUDIES), default="hex")
    args = parser.parse_intermixed_args()
    study = STUDIES[args.game]
    use_threads(1)
    rivals = [trained(args.folder, study, "", seed) for seed in range(study.rivals)]
    for change in args.changes or study.changes:
        run = trained(args.folder, study, change, study.rivals)
        how = {"simulations": SIMULATIONS, "search": study.search, "against_search": study.search}
        pairs = []
        for seed, rival in enumerate(rivals):
            pairs += hexzero.evaluate(run, rival, study.games, seed=seed, **how).pairs
        score = sum(map(sum, pairs)) / sum(map(len, pairs))
        low, high = map(elo, score_interval(pairs))
        print(f"{change:40} {elo(score):+5.0f} ({low:+.0f} to {high:+.0f})", flush=True)


if __name__ == "__main__":
    main()
