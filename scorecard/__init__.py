"""Find out which local models can drive your MCP server, and what to fix.

The command line, its files and its JSON are the interface. Every module in this package is internal.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
