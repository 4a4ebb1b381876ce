"""How much of a model's window a cell's first requests leave for results and replies."""

from dataclasses import dataclass

from scorecard.score.card import Cell


@dataclass(frozen=True, slots=True)
class Room:
    window: int
    taken: int  # by the longest first request, as the engine counted it

    @property
    def left(self) -> int:
        return max(self.window - self.taken, 0)


def room_in(cell: Cell) -> Room | None:
    """None unless the engine gave its window and its count for a current trial."""
    trials = (trial for row in cell.rows if row.status != "stale" for trial in row.trials)
    counted = ((trial.engine.window, turn.usage.prompt) for trial in trials for turn in trial.transcript.turns[:1])
    rooms = (Room(window, taken) for window, taken in counted if window and taken)
    return min(rooms, key=lambda room: (room.left, room.window), default=None)
