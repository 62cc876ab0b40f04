"""A game behind PettingZoo's turn-based interface. The native core referees."""

import operator
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from hexzero._core import State
from hexzero.base.errors import InputError
from hexzero.games import Move
from hexzero.games.environment.numbering import numbering
from hexzero.games.moves import move_text
from hexzero.games.text_board import board_text

RENDER_MODES = ["ansi", "human"]


class GameEnv(AECEnv):
    """`position` is the State. In a turn of two stones an agent acts twice in a row."""

    def __init__(self, start: State, render_mode: str | None = None) -> None:
        super().__init__()
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode is {' or '.join(RENDER_MODES)}, not {render_mode!r}")
        self.render_mode, self._start = render_mode, start
        self.metadata = {
            "name": f"hexzero_{start.game}_v0",
            "render_modes": RENDER_MODES,
            "is_parallelizable": False,
        }
        self.possible_agents = ["player_0", "player_1"]
        self.reset()
        self.action_spaces = {a: spaces.Discrete(self._numbering.count) for a in self.agents}
        self.observation_spaces = {agent: self._observation_space() for agent in self.agents}

    def _observation_space(self) -> spaces.Dict:
        kind = self._numbering
        stones = spaces.Box(kind.low, kind.high, kind.shape, kind.dtype)
        mask = spaces.Box(0, 1, (kind.count,), np.int8)
        return spaces.Dict({"observation": stones, "action_mask": mask})

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """The games have no chance in them, so there is nothing to seed."""
        self.position, self._numbering = self._start.copy(), numbering(self._start)
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[self.position.to_move or 0]
        self.rewards = dict.fromkeys(self.agents, 0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def action_of(self, move: Move) -> int:
        """So that any of hexzero's players can be an agent."""
        if not self.position.is_legal(move):
            raise InputError(f"illegal move {move_text(move)}")
        return self._numbering.actions[self.position.canonical(move)]

    def move_of(self, action: int) -> Move:
        if action is None or not 0 <= action < self._numbering.count:
            raise InputError(f"an action is from 0 to {self._numbering.count - 1}, not {action}")
        return self._numbering.move_of(operator.index(action))

    def observe(self, agent: str) -> dict[str, Any]:
        side, mask = self.possible_agents.index(agent), np.zeros(self._numbering.count, np.int8)
        if side == self.position.to_move:
            mask[[self._numbering.actions[move] for move in self.position.legal_moves()]] = 1
        return {"observation": self._numbering.observe(self.position, side), "action_mask": mask}

    def step(self, action: int) -> None:
        """An illegal action raises ValueError and changes nothing."""
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self.position.play(move := self.move_of(action))
        self._numbering.place(move)
        if self.position.to_move is not None:
            self.agent_selection = self.agents[self.position.to_move]
        else:
            self.terminations = dict.fromkeys(self.agents, True)
            if (winner := self.position.winner) is not None:
                self.rewards = {self.agents[winner]: 1, self.agents[1 - winner]: -1}
                self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        if self.render_mode != "human":
            return board_text(self.position)
        print(board_text(self.position))
        return None

    def close(self) -> None:
        """It holds nothing that needs closing."""
