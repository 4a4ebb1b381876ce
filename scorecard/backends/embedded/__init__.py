"""llama.cpp's server in a child process, for models that have a `local` key.

Importing this package is cheap and needs no extra: only the child loads the heavy libraries.
"""

from scorecard.backends.embedded.process import Served, serve
from scorecard.backends.embedded.slots import Slots
from scorecard.backends.embedded.source import digest, identity

__all__ = ["Served", "Slots", "digest", "identity", "serve"]
