"""What an engine tells and allows beyond chat completions. Nothing here raises, whatever it answers."""

from scorecard.backends.engines.cuts import was_cut
from scorecard.backends.engines.eviction import unload
from scorecard.backends.engines.facts import inspect_engine

__all__ = ["inspect_engine", "unload", "was_cut"]
