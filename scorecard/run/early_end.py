"""Ends a trial of a search as soon as it is lost, which spares the engine the rest of it."""

from collections.abc import Callable, Sequence

from scorecard.errors import FaultError
from scorecard.records import Turn


class EarlyEnd:
    """Watches one trial. `is_lost` is handed the turns so far, of which the last may be only the start of a reply."""

    def __init__(self, is_lost: Callable[[Sequence[Turn]], bool]) -> None:
        self.has_come = False
        self._is_lost = is_lost
        self._turns: list[Turn] = []

    def after(self, turn: Turn) -> None:
        """Takes a turn with its results. The FaultError that it may raise only stops the loop, and is not stored."""
        self._turns.append(turn)
        if self._is_lost(self._turns):
            self.has_come = True
            raise FaultError("the trial was ended early", "cut_off")

    def is_enough(self, text: str) -> bool:
        """Whether a reply that begins with this text, and no call, may be broken off."""
        self.has_come = self._is_lost([*self._turns, Turn(text)])
        return self.has_come
