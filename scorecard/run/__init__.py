"""Work that talks to models and servers."""
