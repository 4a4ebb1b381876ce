"""What an engine tells and allows beyond chat completions. Only `render` raises, whatever it answers."""

from scorecard.backends.engines.cuts import was_cut
from scorecard.backends.engines.eviction import unload
from scorecard.backends.engines.facts import inspect_engine
from scorecard.backends.engines.rendering import can_render, render

__all__ = ["can_render", "inspect_engine", "render", "unload", "was_cut"]
