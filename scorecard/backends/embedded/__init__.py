"""llama.cpp's server in a child process, for models that have a `local` key.

Importing this package is cheap and needs no extra: only the child loads the heavy libraries.
"""

from scorecard.backends.embedded.process import serve
from scorecard.backends.embedded.source import digest, identity

__all__ = ["digest", "identity", "serve"]
