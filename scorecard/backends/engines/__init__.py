"""What an engine tells and allows beyond chat completions. Nothing here raises, whatever it answers."""

from scorecard.backends.engines.cuts import was_cut
from scorecard.backends.engines.eviction import unload
from scorecard.backends.engines.facts import inspect_engine
from scorecard.backends.engines.ollama_errors import blame_on_ollama

__all__ = ["blame_on_ollama", "inspect_engine", "unload", "was_cut"]
