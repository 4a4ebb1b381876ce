"""Find out which local models can drive your MCP server, and what to fix.

The interface is the command line, its files, its JSON and the names in `__all__`. Every module in here is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from scorecard.errors import BadInput

__all__ = ["BadInput", "__version__", "load", "sweep"]
__version__ = "0.1.0"

if TYPE_CHECKING:
    from scorecard.api.card import load, sweep
else:

    def __getattr__(name: str) -> object:
        """The functions are imported at their first use, because --help and every pytest run import this file."""
        if name not in __all__:
            raise AttributeError(f"module 'scorecard' has no attribute '{name}'")
        return getattr(import_module("scorecard.api.card"), name)
