"""Rates changes to the recipe at equal training time: ablations.py FOLDER [CHANGE ...]

A change is a Hydra override. Runs that FOLDER already holds are rated without training again.
"""

import math
import subprocess
import sys
from pathlib import Path

import hexzero
from hexzero.evaluation.statistics import score_interval
from hexzero.nn.device import use_threads

RECIPE = (
    "game.size=9",
    "cores=1",
    "max_minutes=1.5",
    "evaluation.share=0",
    "evaluation.final_games=0",
    "curriculum=[{until_step:150,games:[{size:5},{size:6}]},{until_step:600,games:[{size:7}]}]",
)
CHANGES = (
    "encoder=plain",
    "curriculum=[]",
    "selfplay.td_lambda=1",
    "learner.average_steps=1",
    "search.tactics=false",
    "selfplay.resign_value=1",
    "search.q_floor=1e-8",
    "model.pool_every=0",
    "search.cache=0",
)
RIVALS, GAMES, SIMULATIONS = 3, 134, 8


def trained(folder: Path, changes: str, seed: int) -> Path:
    run = folder / f"{changes or 'unchanged'} seed={seed}".replace(" ", "+").replace("=", "-")
    if not run.exists():
        overrides = [*RECIPE, *changes.split(), f"seed={seed}", f"run_dir='{run}'"]
        command = [sys.executable, "-m", "hexzero", "train", *overrides]
        subprocess.run(command, check=True, stdout=sys.stderr)
    return run


def elo(score: float) -> float:
    return 400 * math.log10(max(score, 1e-4) / max(1 - score, 1e-4))


def main(folder: str, *changes: str) -> None:
    use_threads(1)
    rivals = [trained(Path(folder), "", seed) for seed in range(RIVALS)]
    for change in changes or CHANGES:
        player = hexzero.load_player(trained(Path(folder), change, RIVALS), simulations=SIMULATIONS)
        pairs = []
        for seed, run in enumerate(rivals):
            rival = hexzero.load_player(run, simulations=SIMULATIONS, seed=1)
            pairs += hexzero.play_match(player, rival, player.start, GAMES, seed).pairs
        score = sum(map(sum, pairs)) / sum(map(len, pairs))
        low, high = map(elo, score_interval(pairs))
        print(f"{change:40} {elo(score):+5.0f} ({low:+.0f} to {high:+.0f})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
