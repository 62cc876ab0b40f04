"""GTP's clocks: a main time, and then periods that must each last for some moves."""

from dataclasses import dataclass, field


@dataclass
class Clocks:
    main: float = 0
    period: float = 0
    moves: int = 0  # in a period
    # By side: the seconds left, and the moves that they must last for, or 0 in the main time.
    left: dict[int, tuple[float, int]] = field(default_factory=dict)

    @property
    def overtime(self) -> bool:
        return bool(self.period and self.moves)

    def restart(self) -> None:
        if self.main or self.overtime:
            for side in (0, 1):
                self.tell(side, self.main, 0)

    def tell(self, side: int, seconds: float, moves: int) -> None:
        """No time left means that overtime begins, if there is any."""
        begins = self.overtime and not seconds
        self.left[side] = (self.period, self.moves) if begins else (seconds, moves)

    def spend(self, side: int, spent: float) -> None:
        if side not in self.left:
            return
        seconds, moves = self.left[side]
        if not moves and self.overtime and spent >= seconds:
            seconds, moves = seconds + self.period, self.moves
        if moves != 1:
            self.left[side] = max(0, seconds - spent), max(0, moves - 1)
        elif self.overtime:
            self.left[side] = self.period, self.moves

    def for_player(self, side: int, stones_a_turn: int) -> tuple[float | None, int, float]:
        """The arguments of `set_time_left`, which counts turns where HTP counts stones."""
        if side not in self.left:
            return None, 0, 0
        seconds, moves = self.left[side]
        if not moves and self.overtime:
            if seconds > self.period:
                # Running out of main time costs nothing, so each turn may take overtime's pace too.
                pace = self.period / self.moves
                return seconds + pace, 0, pace
            seconds, moves = seconds + self.period, self.moves
        return seconds, -(-moves // stones_a_turn), 0
