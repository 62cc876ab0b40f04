"""Curves that show whether self-play and learning are healthy, apart from strength."""

import time
from collections import deque

import numpy as np

from hexzero.base.storage import Arrays
from hexzero.learning.learner import Learner
from hexzero.selfplay.games import VERDICTS, position_count
from hexzero.training.meters import Meters

OPENING_MOVES, OPENING_GAMES = 6, 200
ASSESSING_SHARE = 0.01  # of the time


class Health:
    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._openings: deque[bytes] = deque(maxlen=OPENING_GAMES)
        self._next_assessment = 0.0

    def observe(self, games: Arrays, meters: Meters) -> None:
        """Takes games that the learner has not yet trained on."""
        lengths = games["lengths"]
        rules = games["rules"].reshape(len(lengths), -1)
        for rule, moves in zip(rules, np.split(games["moves"], lengths.cumsum()[:-1]), strict=True):
            self._openings.append(rule.tobytes() + moves[:OPENING_MOVES].tobytes())
        if (verdicts := games.get(VERDICTS)) is not None and (judged := verdicts >= 0).any():
            wrong = verdicts[judged] != games["winners"][judged]
            meters.add({"games/false_resignations": float(wrong.mean())}, len(wrong))
        began = time.monotonic()
        if began >= self._next_assessment and position_count(games):
            meters.add(self._learner.assess(games), position_count(games))
            self._next_assessment = began + (time.monotonic() - began) / ASSESSING_SHARE

    def numbers(self) -> dict[str, float]:
        if not self._openings:
            return {}
        return {"games/distinct_openings": len(set(self._openings)) / len(self._openings)}
