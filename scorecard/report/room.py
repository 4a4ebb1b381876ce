"""The size of a column's tools and the room that they leave, worded the same in every report."""

from scorecard.records import Registry
from scorecard.score.card import Cell
from scorecard.score.room import room_in
from scorecard.text import count


def tools_shown(registry: Registry) -> str:
    shown, listed = len(registry.offered), len(registry.tools)
    tools = count(shown, "tool") if shown == listed else f"{shown:,} shown of {count(listed, 'tool')}"
    return f"{tools} in an estimated {count(registry.tokens, 'token')}" if shown else tools


def room_left(cell: Cell) -> str:
    """Empty where the engine does not say."""
    if room := room_in(cell):
        taken = f"{room.taken:,} of {room.window:,} tokens"
        return f"By the engine's count, the longest first request takes {taken}, and leaves {room.left:,}."
    return ""
