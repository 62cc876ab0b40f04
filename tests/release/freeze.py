"""Freezes a release: `PYTHONPATH=tests python tests/release/freeze.py tests/data/release-X.Y`.

Run it once, in that release's checkout. A frozen folder is never written again.
"""

import json
import random
import sys
from pathlib import Path

from release import golden, surface

import hexzero
from hexzero._core import describe_encoders
from hexzero.nn.checkpoint import load_checkpoint

# A game, its options, and the lengths at which one random game of it is looked at.
GAMES = [
    ("hex", {"size": 2}, (0, 1)),
    ("hex", {"size": 5}, (3, 14)),
    ("hex", {"size": 7, "swap": True}, (0, 1, 2, 21)),
    ("hex", {"size": 11}, (0, 9, 40, 75)),
    ("hex", {"size": 19}, (120,)),
    ("quadhex", {"size": 6}, (0, 1, 2, 17)),
    ("quadhex", {"size": 10}, (1, 30, 63)),
    ("quadhex", {"size": 14, "swap": False}, (90,)),
    ("hexo", {}, (0, 1, 2, 3, 24, 57)),
    ("hexo", {"win_length": 4, "placement_radius": 2, "max_moves": 30}, (0, 5, 10)),
    ("hexo", {"win_length": 5, "placement_radius": 1, "max_moves": 12}, (7, 10)),
]


def cases():
    rng = random.Random(0)
    for game, options, lengths in GAMES:
        state, moves = hexzero.new_game(game, **options), []
        while len(moves) <= lengths[-1]:
            if len(moves) in lengths:
                yield {"game": game, "options": state.options, "moves": list(moves)}
            legal = rng.sample(state.legal_moves(), state.legal_move_count())
            if game == "hexo":  # near the origin, so that lines and threats form
                legal.sort(key=lambda cell: max(map(abs, (*cell, sum(cell)))) + 4 * rng.random())
            if "swap" in legal and game == "hex":
                legal = ["swap"]
            moves.append(next(m for m in legal if not golden.ref.played(state, [m]).is_terminal))
            state.play(moves[-1])


def measured(case, release):
    state, path = golden.position(case), golden.shipped(release, case["game"])
    formats = {name: state.encoder_format(name) for name in describe_encoders(state)}
    outputs = {
        "network": golden.network_outputs(load_checkpoint(path)[0], state),
        "player": golden.player_outputs(hexzero.load_player(path, simulations=0), state),
    }
    return {
        **case,
        "formats": formats,
        "digests": {name: golden.digests(state, name, kind[2]) for name, kind in formats.items()},
        **{key: [round(number, 4) for number in row] for key, row in outputs.items()},
    }


def main(folder):
    folder.mkdir()
    release = folder.name.removeprefix("release-")
    lines = (json.dumps(measured(c, release), separators=",:") for c in cases())
    (folder / "golden.jsonl").write_text("".join(f"{line}\n" for line in lines))
    sections = []
    for part in ("names", "flags", "config_groups", "config_keys", "routes", "htp_commands"):
        rows = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in getattr(surface, part)().items())
        sections.append(f'"{part}": {{\n' + ",\n".join(rows) + "\n}")
    (folder / "surface.json").write_text("{" + ",\n".join(sections) + "}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
